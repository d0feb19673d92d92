from threading import Event

from taben.app.gui.threads import Lane
from taben.engine.progress import advance


def test_a_held_lane_works_on_and_delivers_in_order_afterwards(qtbot):
    lane, delivered, done = Lane(), [], Event()
    lane.hold(True)
    for number in range(3):
        lane.run(lambda number=number: number, delivered.append)
    lane.run(done.set)
    qtbot.waitUntil(done.is_set)
    qtbot.wait(20)
    assert (delivered, lane.busy) == ([], True)
    lane.hold(False)
    qtbot.waitUntil(lambda: not lane.busy)
    assert delivered == [0, 1, 2]


def test_a_paused_lane_waits_and_can_still_be_abandoned(qtbot):
    lane, begun, paused, ended = Lane(), Event(), Event(), Event()

    def work():
        begun.set()
        paused.wait()
        try:
            advance("Drawing", 0)
        finally:
            ended.set()

    lane.run(work)
    assert begun.wait(30)
    lane.pause(True)
    paused.set()
    assert not ended.wait(0.05)
    lane.abandon()
    assert ended.wait(30)
