import gc
import threading
import weakref

import numpy as np
import pytest

from SegQualityLib.runtime.threads import running


@pytest.mark.parametrize("threads", [1, 2, 3])
def test_nested_maps_keep_their_order(threads):
    with running(threads) as workers:
        table = workers.map(lambda i: workers.map(lambda j: i * j, range(7)), range(9))
    assert table == np.outer(range(9), range(7)).tolist()


def test_the_first_items_error_is_raised_even_if_it_comes_last():
    second_failed = threading.Event()

    def fail(index):
        if index == 0:
            second_failed.wait(5)
        second_failed.set()
        raise ValueError(index)

    with pytest.raises(ValueError, match="0"), running(2) as workers:
        workers.map(fail, (0, 1))


def test_what_a_nested_map_was_given_is_freed_while_the_run_goes_on():
    def freed(_):
        array = np.zeros(3)
        watch = weakref.ref(array)
        workers.map(len, (array, array))
        del array
        gc.collect()
        return watch() is None

    with running(2) as workers:
        assert all(workers.map(freed, range(8)))


def test_a_lone_item_stays_on_the_calling_thread_and_can_still_share_its_own_work():
    meeting = threading.Barrier(2, timeout=30)

    def alone(_):
        return threading.current_thread(), workers.map(lambda _: meeting.wait(), (0, 1))

    with running(2) as workers:
        ((thread, arrivals),) = workers.map(alone, [0])
    assert thread is threading.current_thread() and sorted(arrivals) == [0, 1]


@pytest.mark.parametrize("progress", [None, lambda share, step: None])
def test_the_calling_thread_works_too_unless_it_reports_progress(progress):
    meeting = threading.Barrier(2, timeout=30)
    with running(2, progress) as workers:
        found = workers.map(lambda _: (meeting.wait(), threading.current_thread())[1], (0, 1))
    assert (threading.current_thread() in found) == (progress is None)


def test_ctrl_c_on_the_calling_thread_stops_the_others_and_is_what_is_raised():
    meeting, caller = threading.Barrier(2, timeout=30), threading.current_thread()

    def work(_):
        meeting.wait()
        if threading.current_thread() is caller:
            raise KeyboardInterrupt
        while True:
            workers.check()

    with pytest.raises(KeyboardInterrupt), running(2) as workers:
        workers.map(work, (0, 1))
