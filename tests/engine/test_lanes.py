import threading

import pytest
import torch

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


def test_sharing_lanes_divide_the_cores_and_give_them_back(monkeypatch):
    before, together = torch.get_num_threads(), threading.Barrier(LANES, timeout=30)

    def threads(_):
        together.wait()
        advance("Working", 0)
        together.wait()
        return torch.get_num_threads()

    with monkeypatch.context() as patch, Lanes(sharing=True) as lanes:
        patch.setattr("taben.engine.networks.device.THREADS", 2 * LANES)
        assert list(lanes.map(threads, range(LANES))) == [2] * LANES
        assert lanes.submit(torch.get_num_threads).result() == 2 * LANES
    torch.set_num_threads(before)
