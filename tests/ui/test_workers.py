import threading

from ttmrf_core.ui import workers
from ttmrf_core.ui.workers import Workers


def test_long_work_cannot_take_the_threads_of_quick_work():
    pool, release = Workers(2), threading.Event()
    stuck = [pool.submit(lambda: release.wait(60), long=True) for _ in range(10)]
    assert pool.submit(lambda: "frame", long=False).result(30) == "frame"
    release.set()
    assert all(future.result() for future in stuck)


def test_long_work_waits_for_a_lull_but_not_for_ever(monkeypatch):
    pool, release = Workers(2), threading.Event()
    quick = pool.submit(lambda: release.wait(60), long=False)
    assert pool.submit(quick.done, long=True).result(30) is False
    monkeypatch.setattr(workers, "LONGEST_DEFERRAL", 60)
    deferred = pool.submit(quick.done, long=True)
    threading.Timer(0.05, release.set).start()
    assert deferred.result(30) is True
