"""What users of other tools report, and what can go wrong about the window."""

import gc
import multiprocessing
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from threading import Event

import numpy as np
import pytest
from PIL import Image, ImageCms
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication
from sqlalchemy import Engine, event

from benchmarks.driver import homes
from taben.app.gui.canvas.gestures import Tool
from taben.app.gui.widgets import legible
from taben.app.workbench.desk import KEPT_CANDIDATES
from taben.app.workbench.queue import Job, Status
from taben.app.workbench.sheet import Sheet
from taben.engine.imaging import large
from taben.engine.imaging.decode import ScanFile
from taben.engine.imaging.encode import write_image
from taben.engine.imaging.geometry import Box
from taben.engine.imaging.scan import Scan
from taben.engine.networks.weights import load_weights, save_weights
from taben.engine.restoring.values import Candidate
from taben.projects.choices import Choices, Product
from taben.projects.store.project import Project
from taben.resources import shipped_weights

ROOT = Path(__file__).parents[3]


def test_a_large_16_bit_tiff_is_mapped_shown_in_its_tones_and_exported_at_16_bits(newcomer, tmp_path, monkeypatch):
    monkeypatch.setattr(large, "LARGEST_IN_MEMORY", 1 << 20)
    pixels = np.broadcast_to(np.linspace(0, 65535, 5000).astype(np.uint16)[:, None], (2400, 5000, 1)).copy()
    write_image(tmp_path / "大.tif", Scan(pixels), generated=False)
    user = newcomer().drop(tmp_path / "大.tif")
    assert not user.sheet.scan.pixels.flags.writeable
    assert [user.sees((x, 600))[0] for x in (500, 2500, 4500)] == pytest.approx([25, 128, 230], abs=3)
    user.press("R")
    user.drag((1500, 1500), (4500, 2300))
    assert user.damage[1550:2250, 1550:4450].all()
    user.press("Ctrl+Z")
    assert not user.damage.any()
    user.export(tmp_path / "out.png", Choices(Product.UNMARKED))
    assert np.array_equal(ScanFile.read(tmp_path / "out.png").decode().pixels, pixels)


def test_a_turned_photograph_keeps_its_mask_in_place_and_its_profile_dpi_and_tone(newcomer, carve, tmp_path):
    stone, exif = carve("德之", ink="vermilion"), Image.Exif()
    exif[0x0112], profile = 6, ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    sideways = Image.fromarray(np.rot90(stone.pixels))
    sideways.save(path := tmp_path / "照片.jpg", exif=exif, icc_profile=profile, dpi=(300, 300), quality=98)
    user = newcomer().drop(path)
    user.mark()
    assert user.damage[stone.damage].all()
    user.press("Ctrl+R")
    assert user.window.reading.ranked.readings  # With no reading, the model lists its guesses.
    user.press("Ctrl+Return")
    user.export(tmp_path / "out.png", Choices(Product.UNMARKED))
    out, source = (ScanFile.read(file).decode() for file in (tmp_path / "out.png", path))
    assert (out.profile, out.dpi) == (profile, pytest.approx((300, 300), abs=0.1))
    assert np.array_equal(out.pixels[~user.damage], source.pixels[~user.damage])
    filled = out.pixels[stone.damage & (stone.tones(out.pixels) < 0.2)]
    assert np.median(filled, 0) == pytest.approx(np.median(source.pixels[:40], (0, 1)), abs=8)


def test_no_shortcut_fires_while_an_input_method_composes(user):
    user.drag((48, 48), (144, 144))
    user.press("Return")
    user.compose("de", done=False)
    user.press("B", "Del", "Esc", "Ctrl+Z", "Ctrl+G", "Return")
    assert (user.canvas.tool, list(user.characters)) == (Tool.BOX, [0])
    assert QApplication.focusWidget() is user.window.reading.field
    user.compose("德")
    user.press("B")
    assert (user.canvas.tool, user.window.reading.field.text()) == (Tool.BOX, "德b")


def test_what_is_typed_goes_to_its_own_character_and_is_never_normalised_or_shown_as_a_box(user):
    user.drag((48, 48), (144, 144))
    for typed, reading in (("U+F900", "\uf900"), ("⿰木⿱日匕", "⿰木⿱日匕"), ("2a6d6", "\U0002a6d6")):
        user.type(typed)
        user.press("Return")
        assert user.characters[0].reading == reading
    assert [legible(char) for char in "𠮷德\U00031350"] == ["𠮷", "德", "U+31350"]
    user.drag((192, 48), (288, 144))
    user.type("之")
    user.drag((90, 90))
    user.window.reading.note.setFocus()
    user.compose("<b>存疑")
    user.drag((240, 90))
    assert [(c.reading, c.note) for c in user.characters.values()] == [("\U0002a6d6", "<b>存疑"), ("之", None)]


def test_mistakes_get_a_message(user, stone, tmp_path):
    user.drag((48, 48), (144, 144))
    for typed, cause in (("德之", "neither one character"), ("U+D800", "not the code point")):
        user.type(typed)
        user.press("Return")
        assert cause in user.message
    user.press("Ctrl+R")
    assert "No damage is painted" in user.message
    before = stone.path.read_bytes()
    user.export(stone.path, Choices())
    assert "never overwritten" in user.message
    assert stone.path.read_bytes() == before
    (tmp_path / "broken.png").write_bytes(before[:5000])
    assert "broken or cut short" in user.drop(tmp_path / "broken.png").message
    assert user.sheet.rubbing.name == "<b>拓片"
    assert len(list(user.session.now.project.path.parent.glob("*.taben"))) == 1


def test_a_killed_worker_a_full_gpu_a_nan_a_cancel_and_a_late_result_lose_nothing(newcomer, carve, tmp_path):
    leaves = [Image.fromarray(carve(text).pixels) for text in ("德之", "明德")]
    leaves[0].save(tmp_path / "album.tif", save_all=True, append_images=leaves[1:])
    user = newcomer().drop(tmp_path / "album.tif")
    user.mark()
    session, head = user.session, user.session.now.project.head

    def run(program):
        def turns(work):
            work.worker.call(exec, program, {})
            yield 1

        session.commission("mishap", turns)
        return session.queue.jobs[-1]

    run("import os, signal; os.kill(os.getpid(), signal.SIGTERM)")
    assert "worker process stopped" in user.settle().message
    run("import torch; raise torch.OutOfMemoryError('CUDA out of memory. Tried to allocate 2.00 GiB')")
    assert "ran out of memory" in user.settle().message

    sound, weights = session.equipment, load_weights(shipped_weights("cinet"), "cinet")
    overflowing = {name: t * 0 + 6e4 if t.ndim == 4 else t for name, t in weights.tensors.items()}
    save_weights(tmp_path / "overflowing", overflowing, weights.about)
    session.equipment = type(sound)(weights={"cinet": tmp_path / "overflowing"})
    user.press("Ctrl+R")
    assert "NaN" in user.message
    session.equipment = sound

    job = run("from taben.engine.progress import advance\nwhile True: advance('Spinning', 0.5)")
    user.until(lambda: job.status is Status.RUNNING and job in user.window.queue.rows)
    user.press("Ctrl+R", "PgDown", jobs=False)
    user.click(user.window.queue.rows[job].cancel)
    assert [one.status for one in session.queue.jobs[-2:]] == [Status.CANCELLED, Status.DONE]
    assert (user.sheet.rubbing.name, user.sheet.proposals, user.focus.patches) == ("album-p002", {}, [])
    assert session.now.project.head == head
    user.press("PgUp")
    assert user.focus.proposal.character == 0
    user.drag((60, 60), (70, 60))
    assert (user.focus.proposal, user.sheet.stale) == (None, {1})
    user.press("Ctrl+R", "Esc")
    assert (user.sheet.state.rejected, user.sheet.patches) == ({2}, {})
    user.window.close()
    user.until(lambda: not multiprocessing.active_children())


def test_memory_does_not_grow_with_every_job(user, monkeypatch):
    def held_after(jobs):
        for _ in range(jobs):
            user.press("Ctrl+R", "X")
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        gc.collect()
        alive = Counter(map(type, gc.get_objects()))
        return [alive[Candidate], alive[Sheet], alive[Job], len(gallery.images), len(QApplication.allWidgets())]

    monkeypatch.setattr("taben.app.workbench.queue.KEPT", 8)
    gallery = user.window.candidates.gallery
    user.mark()
    before, after = held_after(KEPT_CANDIDATES + 2), held_after(6)
    assert len(user.sheet.state.rejected) == KEPT_CANDIDATES + 8
    assert np.subtract(after, before).max() <= 1


def test_slow_work_on_files_can_be_cancelled(user, tmp_path):
    gate, begun = Event(), Event()

    class Slow:
        def write(self, path, choices):
            begun.set()
            gate.wait()
            return user.window.files.exporter(user.session.now.desk).write(path, choices)

    user.window.files.export(tmp_path / "plate.png", Choices(), Slow())
    user.until(begun.is_set)
    user.window.activity.cancel.click()
    gate.set()
    assert (user.settle().message.startswith("Cancelled"), (tmp_path / "plate.png").exists()) == (True, False)


def test_a_full_disk_refuses_the_step_and_keeps_the_others(user):
    def fill(connection, _):
        connection.execute("PRAGMA max_page_count = 1")  # SQLite raises it to the size that the file has.

    user.drag((48, 48), (144, 144))
    event.listen(Engine, "connect", fill)
    try:
        user.window.reading.note.setFocus()
        user.compose(note := "泐" * 9000)
        user.press("Return")
    finally:
        event.remove(Engine, "connect", fill)
    assert "the disk is full" in user.message
    assert (user.characters[0].box, user.characters[0].note) == (Box(48, 48, 144, 144), None)
    assert user.window.reading.note.text() == note
    user.window.reading.note.setFocus()
    user.press("Return")
    assert user.characters[0].note == note


@pytest.mark.skipif(sys.platform == "win32", reason="folders have no read-only mode")
def test_a_project_in_a_read_only_folder_can_be_looked_at_and_exported(user, tmp_path):
    user.mark()
    with tempfile.TemporaryDirectory() as name:
        copy = user.session.now.project.path.copy_into(name)
        before, root = copy.read_bytes(), os.geteuid() == 0
        Path(name).chmod(0o555)
        user.session.worker.call(int)  # The user below may not be allowed to start one.
        user.until(lambda: not user.session.warming.busy)
        os.seteuid(65534 if root else os.geteuid())  # Nothing is read-only for root.
        try:
            user.drop(copy)
        finally:
            os.seteuid(os.getuid())
        assert "folder that cannot be written" in user.window.banner.text()
        user.drag((200, 60), (240, 60))
        assert "folder that cannot be written" in user.message
        user.export(tmp_path / "plate.png", Choices())
        assert ((tmp_path / "plate.png").exists(), len(user.characters), copy.read_bytes()) == (True, 1, before)


def test_a_second_window_is_read_only_and_follows_the_first(user, newcomer, stone):
    second = newcomer().drop(stone.path)
    assert "open in another window" in second.window.banner.text()
    second.drag((192, 48), (288, 144))
    assert (second.characters, second.window.commands.read.isEnabled()) == ({}, False)
    user.drag((48, 48), (144, 144))
    second.until(lambda: second.characters)
    user.window.close()
    second.drop(stone.path).drag((192, 48), (288, 144))
    assert (len(second.characters), second.window.banner.isVisible()) == (2, False)
    assert len(Project(second.session.now.project.path).steps(1)) == 2


def test_the_window_starts_with_no_network_and_no_torch(tmp_path):
    program = (
        "import sys; seen = []; sys.addaudithook(lambda name, _: name.startswith('socket.') and seen.append(name))\n"
        "from taben.app.gui.launch import start, Settings, QApplication\n"
        "window = start(Settings()); window.files.open_sample()\n"
        "while not window.session.sheet: QApplication.processEvents()\n"
        "window.close(); print(sorted({*seen} & {'socket.connect', 'socket.getaddrinfo'}), 'torch' in sys.modules)"
    )
    own = os.environ | homes(tmp_path) | {"HOME": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", program], env=own, capture_output=True, text=True)
    assert (done.stdout, done.returncode) == ("[] False\n", 0)


def test_killing_the_program_loses_no_acknowledged_step():
    done = subprocess.run([sys.executable, "-m", "benchmarks.faults", "4"], cwd=ROOT, capture_output=True, text=True)
    assert (done.returncode, "4 kills" in done.stdout, "0 lost" in done.stdout) == (0, True, True)
