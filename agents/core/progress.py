"""The progress bar."""

import multiprocessing
import sys
from contextvars import copy_context
from importlib import import_module
from typing import Any

from tqdm.std import TqdmDefaultWriteLock, tqdm


class _Bar(tqdm):  # type: ignore[misc]
    # The usual lock would start a helper process, and fix multiprocessing's start method.
    _lock = TqdmDefaultWriteLock.th_lock


class _CellLine:
    """A file whose latest line shows under a notebook's cell, where standard error would be red."""

    encoding = "utf-8"

    def __init__(self) -> None:
        self._line = ""
        self._handle: Any = None
        self._context = copy_context()  # It tells the kernel which cell a worker thread writes to.

    def write(self, text: str) -> None:
        """Show this line in place of the last. A blank one leaves nothing."""
        if text.strip() != self._line:
            self._line = text.strip()
            self._context.copy().run(self._show)

    def _show(self) -> None:
        if self._handle is None:
            # It starts empty, or a front end that ignores updates would show it for ever.
            self._handle = import_module("IPython.display").display(display_id=True)
        self._handle.update({"text/plain": self._line} if self._line else {}, raw=True)


def is_watched() -> bool:
    """Return whether standard error is a terminal or a notebook."""
    return sys.stderr is not None and (
        getattr(sys.stderr, "isatty", bool)() or "ipykernel" in sys.modules
    )


def progress_bar(progress: bool | None, total: float, label: str) -> tqdm:
    """Return a bar. By default it appears after a second, in a terminal or a notebook."""
    shown = is_watched() if progress is None else progress and sys.stderr is not None
    return _line(
        desc=label,
        total=total,
        disable=not shown,
        delay=0 if progress else 1,
        miniters=0,
        bar_format="{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}",
    )


def status(text: str) -> tqdm:
    """Return a context in which a terminal or a notebook shows `text`."""
    return _line(desc=text, disable=not is_watched(), bar_format="{desc}...")


def _line(**options: object) -> tqdm:
    if _is_in_a_cell():
        options |= {"file": _CellLine(), "position": 0, "ncols": 60}
        if multiprocessing.parent_process():  # The kernel drops a forked worker's displays.
            options["disable"] = True
    return _Bar(leave=False, **options)


def _is_in_a_cell() -> bool:
    """Return whether standard error is a notebook's own, and so not redirected."""
    if "spyder_kernels" in sys.modules:  # Its console cannot update a display.
        return False
    streams = sys.modules.get("ipykernel.iostream")
    return streams is not None and isinstance(sys.stderr, streams.OutStream)
