import json

import cv2


def test_reports_a_rate_for_one_characters_damage(taben, stele, tmp_path):
    page = stele(["君諱全字", "敦煌效穀"], {1: 0.3, 6: 0.3})
    cv2.imwrite(tmp_path / "scan.png", page.pixels)
    box = ",".join(map(str, page.boxes[6]))
    command = f"self-test scan.png --out out --box {box} --trials 2 --project p.taben"
    assert "p.taben: does not hold scan" in taben(command)[1][0]
    taben("read scan.png --out read --project p.taben")
    assert taben(command) == (0, [])
    found = json.loads((tmp_path / "out/scan-self-test.json").read_text("utf-8"))
    assert len(found["trials"]) == 2
    assert all(abs(trial["donor"][1] - page.boxes[6].y0) < 10 for trial in found["trials"])
    assert found["rate"] == sum(trial["right"] for trial in found["trials"]) / 2
    assert "unconfirmed" in found["methods"][1]
    assert found["methods"][1] in taben.output
    taben("export p.taben --out out --what methods")
    assert f"For line 2, place 3: {found['methods'][1]}" in (tmp_path / "out/scan-methods.txt").read_text("utf-8")

    assert taben("self-test scan.png --out out --box 0,0,20,20") == (
        1,
        ["taben: scan.png: no character stands in box [0, 0, 20, 20]"],
    )
