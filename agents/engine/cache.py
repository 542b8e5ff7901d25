"""Our own compiled code, kept on disk. Any trouble there only means compiling again.

Numba's cache would write into the installed package, miss edits to other files, fail on a damaged
file, and test folders with `tempfile`, which on Windows retries a read-only one almost for ever.
"""

import hashlib
import os
import pickle
import re
import sys
import uuid
from contextlib import suppress
from functools import cache
from pathlib import Path

import llvmlite
import numba
import numpy as np
from numba.core import serialize
from numba.core.compiler import CompileResult
from numba.core.registry import cpu_target
from numba.misc.appdirs import user_cache_dir

from agents.engine.layout import Layout
from agents.engine.pipeline import called_by


def name(function: object, layout: Layout) -> str:
    """Return a digest of all that the machine code depends on."""
    packages = {cls.__module__.partition(".")[0] for cls in layout.classes} | {"agents"}
    versions = sys.version, numba.__version__, llvmlite.__version__, np.__version__
    machine = cpu_target.target_context.codegen().magic_tuple(), numba.config.BOUNDSCHECK
    sources = [_digest(package) for package in sorted(packages)]
    text = re.sub(" at 0x[0-9a-fA-F]+", "", repr((function, layout, versions, machine, sources)))
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def load(key: str) -> CompileResult | None:
    """Return what was saved, or None."""
    with suppress(OSError):
        data = (_folder() / key).read_bytes()
        if hashlib.sha256(data[32:]).digest() == data[:32]:
            cpu_target.target_context.refresh()
            needs, kernel = pickle.loads(data[32:])
            for library in needs:
                cpu_target.target_context.codegen().unserialize_library(library)
            return CompileResult._rebuild(cpu_target.target_context, *kernel)
    return None


def save(key: str, result: CompileResult) -> None:
    """Save a result, unless it holds addresses of this process."""
    needs = called_by(result.library)
    if any(library.has_dynamic_globals for library in [*needs, result.library]):
        return
    data = serialize.dumps(([x.serialize_using_object_code() for x in needs], result._reduce()))
    draft = _folder() / uuid.uuid4().hex
    with suppress(OSError):
        draft.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(hashlib.sha256(data).digest() + data)
            draft.replace(_folder() / key)
        finally:
            draft.unlink(missing_ok=True)


def _folder() -> Path:
    return Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_dir(), "gym-randomwalk")


@cache
def _digest(package: str) -> str:
    paths = sorted(Path(sys.modules[package].__path__[0]).rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()
