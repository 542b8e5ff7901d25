"""Running a plan's tasks on threads or through joblib, with progress and a way to stop."""

import itertools
import operator
import threading
import warnings
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from typing import Any

import joblib
from joblib.externals import loky

from agents.sweeping.parcels import Parcel, Shared
from agents.sweeping.plan import Plan
from agents.sweeping.tasks import Found, Task, run_task

# Below these rough costs, starting threads or processes takes longer than it saves.
_WORTH_THREADS, _WORTH_PROCESSES = 0.002, 2.0

Result = tuple[int, range, Found]
Call = Callable[[], Result]


class _Stopped(BaseException):
    """Unwinds a thread's task once the sweep has failed or been interrupted."""


class _Watch:
    """Moves the bar for tasks in this process, and stops them: a thread cannot be killed."""

    def __init__(self, bar: Any = None) -> None:
        self._bar, self.stopped = bar, False
        self._shown: dict[int, float] = {}
        self.threads: set[threading.Thread] = set()

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return _Watch, ()  # Another process gets a watch that does nothing.

    def run(self, number: int, task: Task) -> Result:
        """Run a task. The result names it, since the planner keeps no list."""
        self.threads.add(threading.current_thread())

        def report(done: float) -> None:
            if self.stopped:
                raise _Stopped
            self.show(number, done * len(task.runs) * len(task.variant.places))

        report(0)
        return number, task.runs, run_task(task, report)

    def show(self, number: int, runs_done: float) -> None:
        """Count a task as having done so many runs."""
        if self._bar is not None and not self._bar.disable:
            with self._bar.get_lock():
                step = runs_done - self._shown.get(number, 0)
                self._bar.update(min(step, self._bar.total - self._bar.n))
                self._shown[number] = runs_done


def run_plan(
    plan: Plan, n_jobs: int | None, bar: Any, receive: Callable[[range, Found], None]
) -> None:
    """Run every task, and pass on the results in the plan's order."""
    backend, configured = joblib.parallel.get_active_backend()
    config = getattr(joblib.parallel._backend, "config", {})
    is_chosen = any(
        isinstance(config.get(key), str | joblib.ParallelBackendBase)
        for key in ("backend", "prefer", "require")
    )
    # Python code holds the GIL, so it gains only from processes.
    in_python = plan.python_seconds > plan.compiled_seconds
    cost = plan.python_seconds + plan.compiled_seconds
    if not isinstance(config.get("backend"), joblib.ParallelBackendBase):
        configured = config.get("n_jobs") if isinstance(config.get("n_jobs"), int) else None
    is_worth = cost > (_WORTH_PROCESSES if in_python else _WORTH_THREADS)
    n_jobs = backend.effective_n_jobs(n_jobs or configured or -1) if is_chosen or is_worth else 1
    watch = _Watch(bar)

    def calls() -> Iterator[Call]:
        return (partial(watch.run, number, task) for number, task in enumerate(plan.tasks()))

    shared = plan.shared() if n_jobs > 1 or is_chosen else None
    if shared and not (is_chosen or in_python):
        results = _on_threads(calls(), n_jobs)
    elif shared:
        results = _on_workers(calls, shared, n_jobs, backend, warns=is_chosen)
    else:
        results = (call() for call in calls())
    try:
        for number, runs, found in results:
            receive(runs, found)
            watch.show(number, len(runs) * len(found[0]))
    except BaseException:
        watch.stopped = True
        with warnings.catch_warnings(action="ignore"):  # joblib would warn of the dropped tasks.
            results.close()
        for thread in watch.threads - {threading.current_thread()}:
            thread.join(timeout=1)  # A user's agent that hangs must not hang us too.
        raise


def _on_workers(
    calls: Callable[[], Iterator[Call]],
    shared: Shared,
    n_jobs: int,
    backend: joblib.ParallelBackendBase,
    warns: bool,
) -> Generator[Result]:
    """Yield the workers' results until one gives its call back, and do the rest here."""
    fault, done = None if getattr(backend, "uses_threads", False) else shared.fault(), 0
    if fault is None:
        # What was sent is waited for, as loky's own thread may fail when it drops tasks.
        wanted = itertools.takewhile(lambda _: fault is None, calls())
        with closing(_through_joblib((Parcel(x, shared) for x in wanted), n_jobs, backend)) as sent:
            for result in sent:
                if fault is None and isinstance(result, str):
                    fault = result
                elif fault is None:
                    done += 1
                    yield result
        if fault is None:
            return
        if isinstance(backend, joblib.parallel.LokyBackend):  # New ones will import afresh.
            loky.get_reusable_executor(reuse=True).shutdown()
    if fault and warns:
        warnings.warn(
            f"the sweep runs in one thread, as workers cannot copy it ({fault})", stacklevel=4
        )
    for call in itertools.islice(calls(), done, None):
        yield call()


def _on_threads(calls: Iterator[Call], n_jobs: int) -> Generator[Result]:
    """Do without joblib, which looks for results only every 10 ms: all of a small sweep's time."""
    pool = ThreadPoolExecutor(n_jobs)
    try:
        yield from pool.map(operator.call, calls, buffersize=2 * n_jobs)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _through_joblib(
    calls: Iterator[Call], n_jobs: int, backend: joblib.ParallelBackendBase
) -> Generator[Any]:
    jobs = (joblib.delayed(call)() for call in calls)
    if backend.supports_return_generator:
        parallel = joblib.Parallel(n_jobs, return_as="generator", batch_size=1)
        with closing(parallel(jobs)) as results:
            yield from results
        return
    with joblib.Parallel(n_jobs) as parallel:  # `multiprocessing`
        for batch in itertools.batched(jobs, 8 * n_jobs, strict=False):
            yield from parallel(batch)
