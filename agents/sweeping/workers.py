"""Running a plan's tasks through joblib, with progress and a way to stop."""

import threading
import time
import warnings
from collections.abc import Callable
from typing import Any

import joblib

from agents.sweeping.plan import Plan
from agents.sweeping.tasks import Found, Job, Task, run_task

# Below these rough costs, starting threads or processes takes longer than it saves.
_WORTH_THREADS, _WORTH_PROCESSES = 0.01, 2.0


class _Stopped(BaseException):
    """Unwinds a thread's task once the sweep has failed or been interrupted."""


class _Watch:
    """Moves the bar for tasks in this process, and stops them: a thread cannot be killed."""

    def __init__(self, bar: Any = None, total: int = 0) -> None:
        self._bar, self._stopped = bar, False
        self._left, self._finished = total, threading.Event()
        self._shown: dict[int, float] = {}
        self._threads: set[threading.Thread] = set()

    def __reduce__(self) -> tuple[Any, ...]:
        return _Watch, ()  # Another process gets a watch that does nothing.

    def run(self, job: Job, number: int, task: Task) -> tuple[int, int, range, Found]:
        """Run a task. The result names it, since the planner keeps no list."""
        size = len(task.runs) * sum(len(variant.places) for variant in task.variants)
        self._threads.add(threading.current_thread())

        def report(done: float) -> None:
            if self._stopped:
                raise _Stopped
            self.show(number, done * size)

        report(0)
        found = run_task(job, task, report)
        self._left -= size
        if self._left <= 0:
            self._finished.set()
        return number, size, task.runs, found

    def linger(self) -> None:
        """Wait briefly for the end. joblib looks only every 10 ms, much of a small sweep's time."""
        self._finished.wait(0.2)
        time.sleep(2e-4)  # For joblib to take in the last result.

    def show(self, number: int, runs_done: float) -> None:
        """Count a task as having done so many runs."""
        if self._bar is not None and not self._bar.disable:
            with self._bar.get_lock():
                step = runs_done - self._shown.get(number, 0)
                self._bar.update(min(step, self._bar.total - self._bar.n))
                self._shown[number] = runs_done

    def stop(self) -> None:
        """Make running tasks give up at their next report."""
        self._stopped = True

    def wait(self) -> None:
        """Give the threads a moment to end. A user's agent that hangs must not hang us too."""
        for thread in self._threads - {threading.current_thread()}:
            thread.join(timeout=1)


def run_plan(
    job: Job, plan: Plan, n_jobs: int | None, bar: Any, receive: Callable[[range, Found], None]
) -> None:
    """Run every task, and pass on the results in the plan's order."""
    active = joblib.parallel.get_active_backend
    # A backend that the user chose is the same whichever is preferred.
    chosen = type(active(prefer="threads")[0]) is type(active(prefer="processes")[0])
    # Python code holds the GIL, so it gains only from processes.
    in_python = plan.python_seconds > plan.compiled_seconds
    cost = plan.python_seconds + plan.compiled_seconds
    if chosen or cost > (_WORTH_PROCESSES if in_python else _WORTH_THREADS):
        n_jobs = joblib.effective_n_jobs(n_jobs or active()[1] or -1)
    else:
        n_jobs = 1
    watch = _Watch(bar, plan.total_runs)
    prefer = "processes" if in_python else "threads"
    parallel = joblib.Parallel(n_jobs, prefer=prefer, return_as="generator", batch_size=1)
    tasks = enumerate(plan.tasks(n_jobs))
    results: Any = iter(())
    try:
        results = parallel(joblib.delayed(watch.run)(job, number, task) for number, task in tasks)
        if n_jobs != 1 and not (chosen or in_python):
            watch.linger()
        for number, size, runs, found in results:
            receive(runs, found)
            watch.show(number, size)
    except BaseException:
        watch.stop()
        with warnings.catch_warnings(action="ignore"):  # joblib would warn of the dropped tasks.
            getattr(results, "close", lambda: None)()
        watch.wait()
        raise
