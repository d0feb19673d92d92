import threading

import pytest

from taben.engine.lanes import LANES, Lanes
from taben.engine.progress import Cancelled, advance, watching


def test_lanes_work_at_once_and_report_to_the_caller():
    together, told = threading.Barrier(LANES, timeout=30), []

    def work(number):
        together.wait()
        advance("Working", number)
        return number

    with watching(lambda _, share: told.append(share)), Lanes() as lanes:
        assert list(lanes.map(work, range(6), buffersize=LANES)) == sorted(told) == list(range(6))


def test_leaving_cancels_what_runs_and_what_waits():
    begun = threading.Barrier(LANES + 1, timeout=30)

    def endless():
        begun.wait()
        while True:
            advance("Working", 0)

    with Lanes() as lanes:
        *running, waiting = (lanes.submit(endless) for _ in range(LANES + 1))
        begun.wait()
    for job in running:
        with pytest.raises(Cancelled):
            job.result()
    assert waiting.cancelled()
