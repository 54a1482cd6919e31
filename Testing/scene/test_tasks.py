import threading

import pytest

from SegQualityLib import Cancelled, scene
from SegQualityLib.scene.tasks import TaskQueue


def drain(queue):
    while queue.active:
        queue.poll()


def doubling(number, log):
    log.append(threading.current_thread())
    doubled, thread = yield lambda progress, cancel: (2 * number, threading.current_thread())
    log += [thread, threading.current_thread()]
    return doubled


def test_steps_run_in_the_background_and_the_rest_on_the_polling_thread():
    queue, log, done = TaskQueue(), [], []
    queue.start("first", doubling(1, log), done.append, pytest.fail)
    queue.start("second", doubling(2, []), done.append, pytest.fail)
    drain(queue)
    assert done == [2, 4]
    assert [thread is threading.current_thread() for thread in log] == [True, False, True]


def test_a_task_of_the_same_name_takes_the_place_of_a_running_one():
    queue, started, outcomes = TaskQueue(), threading.Event(), []

    def step(progress, cancel):
        progress(0.5, "Waiting")
        started.set()
        cancel.wait()

    def waiting():
        yield step
        outcomes.append("went on")

    queue.start("job", waiting(), outcomes.append, outcomes.append)
    queue.poll()
    started.wait()
    assert queue.progress == (0.5, "Waiting")
    queue.start("job", doubling(3, []), outcomes.append, outcomes.append)
    drain(queue)
    assert outcomes == [6]


def test_a_failing_step_is_reported_and_the_next_task_runs():
    queue, outcomes = TaskQueue(), []
    queue.start("bad", doubling(None, []), pytest.fail, lambda error: outcomes.append(type(error)))
    queue.start("good", doubling(1, []), outcomes.append, pytest.fail)
    drain(queue)
    assert outcomes == [TypeError, 2]


def test_a_dialog_that_polls_from_inside_a_task_does_not_enter_it_twice():
    queue, done = TaskQueue(), []

    def asking():
        queue.poll()
        return (yield from doubling(5, []))

    queue.start("job", asking(), done.append, pytest.fail)
    drain(queue)
    assert done == [10]


def test_comparing_nodes_reports_progress_and_can_be_cancelled(mrml):
    inputs, shares, cancel = scene.load_example(mrml)[:2], [], threading.Event()
    scene.compare_nodes(*inputs, progress=lambda share, step: shares.append(share))
    assert shares == sorted(shares) and (shares[0], shares[-1]) == (0, 1)
    with pytest.raises(Cancelled):
        scene.compare_nodes(*inputs, progress=lambda *_: cancel.set(), cancel=cancel)
