import io
import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from PIL import Image

from taben.app.workbench.desk import Desk
from taben.app.workbench.opening import open_path
from taben.engine.errors import TabenError
from taben.projects.imports import web
from taben.projects.store.project import Project

LEAF = cv2.resize(np.random.default_rng(0).integers(0, 256, (9, 7, 3), np.uint8), (250, 330))
LABEL = "../=SUM(<b>&碑"


def encoded(pixels):
    Image.fromarray(pixels).save(data := io.BytesIO(), "PNG")
    return data.getvalue()


@pytest.fixture
def library(monkeypatch):
    """Serves only canonical requests, as a server of static files does, and none larger than `cap`."""
    monkeypatch.setattr(web, "FIRST_PAUSE", 0.01)
    monkeypatch.setattr(web, "TIMEOUT", 0.5)
    state = SimpleNamespace(version=3, limits={}, cap=999, shrinks=False, failures=[], asked=[], documents={})

    def answer(path):
        if path in state.documents:
            return json.dumps(state.documents[path]).encode()
        if path == "/plain.png":
            return encoded(LEAF)
        if path == "/leaf/info.json":
            limits = (
                state.limits if state.version == 3 or "tiles" in state.limits else {"profile": ["level1", state.limits]}
            )
            context = f"http://iiif.io/api/image/{state.version}/context.json"
            return json.dumps({"@context": context, "width": 250, "height": 330} | limits).encode()
        if path == f"/leaf/full/{'max' if state.version == 3 else 'full'}/0/default.jpg":
            return encoded(LEAF) if state.cap > 330 else encoded(LEAF[::2, ::2]) if state.shrinks else None
        size = r"\3,\4" if state.version == 3 else r"\3,"
        if found := re.fullmatch(rf"/leaf/(\d+),(\d+),(\d+),(\d+)/{size}/0/default.jpg", path):
            x, y, width, height = map(int, found.groups())
            return encoded(LEAF[y : y + height, x : x + width]) if max(width, height) <= state.cap else None
        return None

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.asked.append(self.path)
            if (failure := state.failures.pop() if state.failures else None) == "stall":
                return time.sleep(0.7)
            body = answer(self.path)
            self.send_response(failure or (200 if body else 404))
            self.end_headers()
            return self.wfile.write(body or b"")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        state.address = f"http://127.0.0.1:{server.server_port}"
        yield state
        server.shutdown()


def publish(library, version, leaves=("leaf", "plain.png")):
    library.version, at = version, library.address
    if version == 3:
        bodies = [
            {"id": f"{at}/{leaf}", "service": [{"id": f"{at}/leaf", "type": "ImageService3"}] * (leaf == "leaf")}
            for leaf in leaves
        ]
        bodies[0] = {"type": "Choice", "items": [bodies[0], {"id": f"{at}/infrared"}]}
        manifest = {
            "type": "Manifest",
            "label": {"zh": [LABEL]},
            "metadata": [{"label": {"en": ["Date"]}, "value": {"none": ["<p>632 &amp; <b>after</b></p>"]}}],
        }
        manifest["items"] = [
            {"label": {"none": [f"{n}r"]}, "items": [{"items": [{"body": body}]}]} for n, body in enumerate(bodies, 1)
        ]
    else:
        service = {"@id": f"{at}/leaf/", "profile": "http://iiif.io/api/image/2/level1.json"}
        bodies = [{"@id": f"{at}/{leaf}"} | ({"service": service} if leaf == "leaf" else {}) for leaf in leaves]
        bodies[0] = {"@type": "oa:Choice", "default": bodies[0], "item": ["rdf:nil"]}
        manifest = {
            "@type": "sc:Manifest",
            "label": [{"@value": LABEL, "@language": "zh"}],
            "metadata": [{"label": "Date", "value": "632 & after"}],
        }
        manifest["sequences"] = [
            {"canvases": [{"label": f"{n}r", "images": [{"resource": body}]} for n, body in enumerate(bodies, 1)]}
        ]
    library.documents["/manifest"] = manifest
    return f"{at}/manifest"


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize(
    "server",
    [
        {},
        {"limits": {"maxWidth": 100}, "cap": 100},
        {"limits": {"maxArea": 10_000}, "cap": 100},
        {"limits": {"tiles": [{"width": 128, "height": 96, "scaleFactors": [1, 2]}]}, "cap": 128},
        {"limits": {"tiles": [{"width": 128, "scaleFactors": [1]}]}, "cap": 128, "shrinks": True},
        {"failures": [503, "stall", 429]},
    ],
    ids=["whole", "width cap", "area cap", "refuses unstated", "shrinks unstated", "flaky"],
)
def test_leaves_come_at_full_size_with_their_metadata(taben, library, tmp_path, version, server):
    vars(library).update(server | {"failures": list(server.get("failures", ()))})
    assert taben(f"import {publish(library, version)} --project p.taben") == (0, [])
    project = Project(tmp_path / "p.taben")
    assert [rubbing.name for rubbing in project.rubbings()] == [f"_=SUM(_b_&碑-p00{n}" for n in (1, 2)]
    assert project.rubbings()[1].about == {
        "title": LABEL,
        "Date": "632 & after",
        "leaf": "2r",
        "image": f"{library.address}/plain.png",
    }
    assert all(np.array_equal(Desk(project, rubbing).scan.pixels, LEAF) for rubbing in project.rubbings())


def test_a_label_cannot_lead_a_file_out_of_its_folder(taben, library, tmp_path):
    (tmp_path / "album.json").write_text(json.dumps(library.documents[publish(library, 3)[-9:]]))
    assert taben("read album.json --out deep/out")[0] == 0
    assert [path.name for path in (tmp_path / "deep").iterdir()] == ["out"]
    assert len(list((tmp_path / "deep/out").glob("*.json"))) == 2


def test_a_leaf_that_fails_is_named_and_the_others_are_kept(taben, library):
    code, [message] = taben(f"import {publish(library, 3, ['gone', 'leaf'])} --project p.taben")
    assert (code, "-p001" in message, "answered 404" in message, "-p002: 250 × 330" in taben.output) == (
        1,
        True,
        True,
        True,
    )


def test_a_download_that_broke_off_is_taken_up(library):
    with pytest.raises(TabenError, match="1 of 2 leaves"):
        open_path(publish(library, 2, ["leaf", "gone"]))
    library.asked.clear()
    assert len(open_path(publish(library, 2)).rubbings()) == 2
    assert library.asked == ["/manifest", "/plain.png"]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda library: library.documents["/manifest"].update(type="Collection"), "one of its manifests"),
        (lambda library: library.documents["/manifest"].update(items=[{}] * 5001), "takes 1 to 5,000"),
        (lambda library: library.documents["/manifest"].update(items=[3]), "a broken one"),
        (lambda library: library.limits.update(width=60_000, height=60_000), "over the limit of 2,500 megapixels"),
        (lambda library: library.failures.extend([503] * 4), "answered 503"),
        (lambda library: vars(library).update(cap=50, shrinks=True), "full resolution"),
    ],
)
def test_what_cannot_be_fetched_gets_one_line(taben, library, tmp_path, spoil, cause):
    address = publish(library, 3, ["leaf"])
    spoil(library)
    code, [message] = taben(f"import {address} --project p.taben")
    assert (code, cause in message, (tmp_path / "p.taben").exists()) == (1, True, False)
