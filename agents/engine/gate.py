"""When work moves from Python to compiled code. Numba is not even imported until then."""

import gc
import math
import threading
import warnings
from collections.abc import Callable, Hashable
from concurrent import futures
from functools import lru_cache
from typing import NamedTuple

from agents.core.progress import status
from agents.engine.layout import Layout
from agents.engine.sources import Watch

# Python takes about as long over so many steps as Numba takes to load.
COMPILE_AFTER = 50_000
# A slow step counts as several.
_STEPS_IN_A_SECOND = 20_000

_LOCK = threading.Lock()
_warned: set[tuple[type, str]] = set()


class Kernel(NamedTuple):
    """Compiled code, or why there is none, and the user's values that either rests on."""

    call: Callable[..., int] | None
    fault: str
    watch: Watch
    program: object = None  # keeps the code alive


class Gate:
    """The work done so far at one kind of job, in this process, and its compiled code."""

    def __init__(self) -> None:
        self.done = 0.0
        self._kernels: dict[Layout, tuple[Kernel, list[object]]] = {}

    def count(self, steps: int, seconds: float) -> None:
        """Note some work done in Python."""
        self.done += max(steps, seconds * _STEPS_IN_A_SECOND)

    def is_open(self, after: float, due: float = 0) -> bool:
        """Return whether the work done and due is worth compiling."""
        return self.done + due >= after < math.inf

    def kernel(
        self,
        function: Callable[..., int],
        layout: Layout,
        examples: tuple[object, ...] = (),
        releases_gil: bool = False,
    ) -> Kernel:
        """Return `function` compiled for a first argument of this layout, and others like these."""
        bases = {base: None for cls in layout.classes for base in cls.__mro__[:-1]}
        members = [member for base in bases for member in vars(base).values() if callable(member)]
        with _LOCK:
            kernel, earlier = self._kernels.get(layout, (None, None))
            if kernel is None or members != earlier or kernel.watch.has_changed():
                kernel = _interruptibly(lambda: _compile(function, layout, examples, releases_gil))
                self._kernels[layout] = kernel, members
        self.done = max(self.done, COMPILE_AFTER)
        return kernel

    @property
    def has_code(self) -> bool:
        """Whether everything that was asked of it has compiled, and something was."""
        return bool(self._kernels) and all(k.call for k, _ in list(self._kernels.values()))

    def notice_changes(self) -> None:
        """Begin again in Python if a frozen value has changed, as it may keep changing."""
        if any(kernel.watch.has_changed() for kernel, _ in list(self._kernels.values())):
            self.done, self._kernels = 0, {}


@lru_cache(maxsize=1024)
def gate_for(*job: Hashable) -> Gate:
    """Return the one gate for a kind of job."""
    return Gate()


def warn_once(cls: type, fault: str) -> None:
    """Say why a class stays in Python."""
    if fault and (cls, fault) not in _warned:
        _warned.add((cls, fault))
        warnings.warn(
            f"{cls.__name__} goes on in Python, which is slower, as it cannot be compiled: "
            f"{fault}. To choose Python, set compile_after = math.inf in the class",
            stacklevel=2,
        )


def _compile(
    function: Callable[..., int], layout: Layout, examples: tuple[object, ...], releases_gil: bool
) -> Kernel:
    import numba

    if numba.config.DISABLE_JIT:
        return Kernel(None, "", Watch())
    from agents.engine.program import CompileError, Program

    program, collects = Program.of(layout), gc.isenabled()
    gc.disable()  # Numba makes so many objects that collecting would be a fifth of the wait.
    try:
        return Kernel(program.compile(function, examples, releases_gil), "", program.watch, program)
    except CompileError as error:
        return Kernel(None, str(error), program.watch.keep_kinds())
    finally:
        if collects:
            gc.enable()


def _interruptibly(work: Callable[[], Kernel]) -> Kernel:
    """Work in another thread: LLVM's calls back into Python would swallow a Ctrl-C in this one."""
    pool = futures.ThreadPoolExecutor(1)
    future = pool.submit(work)
    pool.shutdown(wait=False)
    if futures.wait([future], 0.5).not_done:
        with status("compiling"):
            while futures.wait([future], 0.1).not_done:  # Windows interrupts no longer wait.
                pass
    return future.result()
