"""How rules are compiled.

A *rule* is a short function about one learner. A *kernel* is a loop that Python calls, into which
rules are inlined. Neither allocates, so Numba's reference counting is turned off: it would cost
more than most rules do.
"""

import hashlib
import operator
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.extending import intrinsic, register_jitable

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = {"error_model": "numpy", "_nrt": False}
_entry_points: dict[Any, Any] = {}


def rule(function: F, **options: Any) -> F:
    """Let kernels call `function`."""
    return cast(F, register_jitable(forceinline=True, **_OPTIONS | options)(function))


def summing_rule(function: F) -> F:
    """Like `rule`, but sums may be reordered, which lets them vectorise."""
    return rule(function, fastmath={"reassoc"})


def kernel(function: F, **options: Any) -> F:
    """Compile `function` at its first call, and keep the result on disk."""
    # Numba names cache files after the function and watches only its own source file. The name
    # therefore carries the rules that it closes over, and a digest of all compiled source.
    rules = [_full_name(cell.cell_contents) for cell in function.__closure__ or ()]
    digest = hashlib.sha256(_source_digest() + repr(rules).encode()).hexdigest()[:16]
    function.__qualname__ = f"{function.__name__}_{digest}"
    dispatcher = numba.njit(function, **_OPTIONS | options)
    if all(name.startswith("agents.") for name in rules):  # The digest covers no other.
        with suppress(RuntimeError):  # Raised where no folder is writable.
            dispatcher.enable_caching()
    return cast(F, dispatcher)


def long_kernel(function: F, **options: Any) -> F:
    """Like `kernel`, but other threads run meanwhile. For short calls that costs too much."""
    return kernel(function, nogil=True, **options)


def entry_point(dispatcher: Any, me: tuple[Any, ...], *examples: Any) -> Any:
    """Return a kernel's machine code for arguments like these, to be called with no type look-up.

    The look-up costs more than a whole update. Callers must pass the same types every time.
    """
    key = dispatcher, tuple(field is None for field in me)
    if key not in _entry_points:
        _entry_points[key] = dispatcher.compile(tuple(map(numba.typeof, (me, *examples))))
    return _entry_points[key]


def _full_name(function: Any) -> str:
    return f"{function.__module__}.{function.__qualname__}"


@cache
def _source_digest() -> bytes:
    sources = (path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
    compiled = (text for text in sources if b"agents.core.compile" in text or b"NamedTuple" in text)
    return hashlib.sha256(b"".join(compiled)).digest()


def _one_learner(typing: Any, learners: Any, lane: Any) -> Any:
    """Index every array of a named tuple by `lane`, and pass its other fields through."""
    getitem = typing.resolve_value_type(operator.getitem)
    calls = [
        getitem.get_call_type(typing, (field, lane), {})
        if isinstance(field, numba.types.Array)
        else None
        for field in learners
    ]
    fields = [call.return_type if call else f for call, f in zip(calls, learners, strict=True)]
    result = numba.types.NamedTuple(fields, learners.instance_class)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = [builder.extract_value(args[0], i) for i in range(len(calls))]
        for i, call in enumerate(calls):
            if call:
                values[i] = context.get_function(getitem, call)(builder, (values[i], args[1]))
        return context.make_tuple(builder, result, values)

    return result(learners, lane), generate


one_learner = intrinsic(_one_learner)
