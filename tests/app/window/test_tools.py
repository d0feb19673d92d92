"""The canvas and its tools."""

import gc
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QInputDevice, QPointingDevice, QTabletEvent, QTransform
from PySide6.QtWidgets import QApplication, QWidget

from taben.app.gui.canvas.look import Look, Scene
from taben.app.gui.canvas.overlays import map_of, scale_bar
from taben.app.gui.canvas.pace import Pace
from taben.app.gui.commands import HELD
from taben.app.workbench.boxes import Direction
from taben.engine.imaging.composite import Patch
from taben.engine.imaging.decode import ScanFile
from taben.engine.imaging.geometry import Box
from taben.engine.imaging.large import pyramid, shrunk
from taben.projects.choices import Choices, Product
from taben.projects.plates.restored import patched

LEFT, SHIFT = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ShiftModifier


def test_rectangle_lasso_eraser_grow_and_shrink_work_where_they_point_whichever_way_up(user):
    user.press("Ctrl+Right", "R")
    user.drag((200, 60), (240, 100))
    assert np.abs(np.subtract(box := Box.around(user.damage), (200, 60, 240, 100))).max() <= 1
    user.press("Ctrl+]")
    assert Box.around(user.damage) == box.grown(1)
    user.press("Ctrl+[")
    assert Box.around(user.damage) == box
    user.drag((190, 50), (220, 110), holding=SHIFT)
    assert user.damage[80, [210, 230]].tolist() == [False, True]
    user.press("L")
    user.drag((20, 20), (80, 20), (20, 80))
    assert (user.damage[30, 30], user.damage[70, 70]) == (True, False)
    user.press("E")
    user.drag((30, 30))
    assert (user.damage[30, 30], user.damage[25, 60]) == (False, True)


def test_a_click_takes_a_spall_without_the_strokes_that_run_into_it(user, stone):
    user.drag((48, 48), (144, 144))
    user.press("W")
    user.drag((20, 20))
    assert "no spall there" in user.message
    user.drag((120, 120))
    assert user.damage[stone.damage].mean() > 0.98
    assert user.damage[(stone.strokes > 0.5) & ~stone.damage].mean() < 0.3


def test_a_pen_pressed_harder_paints_wider(user):
    kinds, everything = QPointingDevice.PointerType, QInputDevice.Capability.All
    pen = QPointingDevice("pen", 1, QInputDevice.DeviceType.Stylus, kinds.Pen, everything, 1, 1)
    user.press("B")
    user.window.commands.brush_size.setValue(60)
    path = [(QEvent.Type.TabletMove, x) for x in range(60, 260, 10)]
    for kind, x in [(QEvent.Type.TabletPress, 50), *path, (QEvent.Type.TabletRelease, 250)]:
        at, plain = QPointF(user.on_screen(x, 96)), Qt.KeyboardModifier.NoModifier
        QApplication.sendEvent(user.canvas, QTabletEvent(kind, pen, at, at, x / 250, 0, 0, 0, 0, 0, plain, LEFT, LEFT))
    widths = user.settle().damage.sum(0)
    assert 0 < 2 * widths[60] < widths[245]


def test_boxes_are_moved_resized_merged_split_reordered_and_removed(user):
    user.drag((192, 48), (288, 144))
    user.drag((40, 40), (136, 136))
    user.press("V")
    user.drag((90, 90), (98, 98))
    user.drag((144, 96), (150, 96))
    assert np.abs(np.subtract(user.characters[1].box, (48, 48, 150, 144))).max() <= 1
    assert user.sheet.lines == [[0], [1]]
    user.window.commands.directions[Direction.ROWS_FROM_LEFT].trigger()
    assert user.settle().sheet.lines == [[1, 0]]
    user.press("Alt+Down")
    assert user.sheet.lines == [[0, 1]]
    user.drag((10, 10), (330, 180))
    user.press("Ctrl+J")
    assert [character.box.width > 230 for character in user.characters.values()] == [True]
    user.press("Ctrl+Shift+J")
    right, left = (user.characters[key].box for key in user.sheet.order)
    assert 144 <= left.x1 == right.x0 <= 192
    user.press("Del")
    assert not user.characters
    user.press("Ctrl+Z")
    assert len(user.characters) == 2


def test_the_transcription_and_the_image_select_each_other(newcomer):
    user = newcomer()
    user.window.commands.sample.trigger()
    columns, sheet = user.window.transcription.columns, user.settle().sheet
    assert (len(sheet.order), user.focus.key) == (20, sheet.doubtful[0])
    first, below, beside = (columns.cell(key) for key in (*sheet.lines[0][:2], sheet.lines[1][0]))
    assert (below.x(), below.y() > first.y(), beside.x() < first.x()) == (first.x(), True, True)
    user.press(*5 * ["Ctrl+="])
    user.click(columns, columns.cell(last := sheet.order[-1]).center())
    assert user.focus.key == last
    assert user.canvas.rect().contains(user.on_screen(*sheet.box(last).centre))
    corner = columns.cell(sheet.order[-2]).topLeft().toPoint() + QPoint(4, 8)
    before = columns.grab().toImage().pixelColor(corner)
    user.press("Ctrl+0")
    user.drag(sheet.box(sheet.order[-2]).centre)
    assert columns.grab().toImage().pixelColor(corner) != before


def test_layers_wipe_and_a_held_key_show_the_original(user, stone, qtbot):
    def is_tinted():
        red, green, _ = user.sees(*stone.spalled_ground)
        return red > green + 40

    user.mark()
    assert is_tinted()
    qtbot.keyPress(user.canvas, Qt.Key.Key_O)
    assert not is_tinted()
    qtbot.wait(round(1100 * HELD))
    qtbot.keyRelease(user.canvas, Qt.Key.Key_O)
    assert is_tinted()
    for key in ("O", "Alt+2"):
        user.press(key)
        assert not is_tinted()
        user.press(key)
        assert is_tinted()
    user.press("K")
    assert not is_tinted()
    user.drag((168, 20), (30, 20))
    assert is_tinted()
    user.press("Alt+1")
    assert user.sees((300, 20)).tolist() == user.sees((240, 100)).tolist() == [96, 96, 96]


def test_levels_invert_and_rotation_are_for_viewing_only(user, stone, tmp_path):
    ground = [(x, 20) for x in range(100, 200, 5)]
    assert user.sees(*ground)[0] < 40
    user.window.commands.levels.white.setValue(200)
    assert 90 < user.sees(*ground)[0] < 160
    user.window.commands.levels.reset()
    user.press("Shift+I", "Ctrl+Left")
    assert user.sees(*ground)[0] > 215
    user.export(tmp_path / "out.png", Choices(Product.UNMARKED))
    assert np.array_equal(ScanFile.read(tmp_path / "out.png").decode().pixels, stone.pixels)


def test_the_overview_map_comes_with_zoom_and_moves_the_view(user):
    view = user.canvas.view
    assert map_of(view) is None
    user.press("Ctrl+=", "Ctrl+=", "Ctrl+=")
    user.click(user.canvas, map_of(view).map(QPointF(300, 40)))
    assert view.centre.toTuple() == pytest.approx((300, 40), abs=4)


@pytest.mark.parametrize(
    ("zoom", "dpi", "length", "label"), [(1, 600, 118.11, "5 mm"), (0.02, 600, 94.49, "200 mm"), (3, None, 60, "20 px")]
)
def test_the_scale_bar_is_true(zoom, dpi, length, label):
    assert scale_bar(zoom, dpi) == (pytest.approx(length, abs=0.01), label)


@given(st.randoms(use_true_random=True), st.integers(0, 4))
def test_a_tile_shows_the_restored_page_shrunk_however_its_patches_have_changed(random, level):
    def patch():
        box = Box(0, 0, side := random.randint(1, 90), side).moved(random.randint(0, 239), random.randint(0, 205))
        area = dice.random((side, side)) < 0.7
        return Patch(box, dice.integers(0, 256, (side, side, 1), np.uint8), area, area)

    dice = np.random.default_rng(random.getrandbits(32))
    page, patches, before = np.full((295, 329, 1), 40, np.uint8), [patch() for _ in range(6)], None
    for _ in range(3):
        scene = Scene(pyramid(page, 16), np.zeros(page.shape[:2], bool), patches, Look())
        scene.inherit(before or scene)
        whole = shrunk(patched(page, patches, Box.of(page)), 1 << level)
        for part in (Box(0, 0, 160 >> level, len(whole)), Box(160 >> level, 0, whole.shape[1], len(whole))):
            _, tile = scene.draw(Box(*(n << level for n in part)), level)
            shown = np.array(tile.constBits()).reshape(part.height, part.width, 4)
            assert np.array_equal(shown[..., :1], whole[part.slices])
        before, patches = scene, [*random.sample(patches, 5), patch()]


def test_a_view_in_motion_is_painted_again_at_rest_and_garbage_waits_until_then(qtbot):
    qtbot.addWidget(canvas := QWidget())
    pace, moved = Pace(canvas, partial((repaints := []).append, "repaint")), QTransform.fromScale(2, 2)
    pace.frame()
    assert [pace.hurries(moved), pace.hurries(moved)] == [True, False]
    pace.refresh()
    assert not repaints
    assert not gc.isenabled()
    qtbot.waitUntil(lambda: repaints == ["repaint"])
    qtbot.waitUntil(gc.isenabled)
    assert not pace.hurries(QTransform())
