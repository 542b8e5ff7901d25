"""The progress bar."""

import sys
from typing import Any

from tqdm import tqdm


def is_watched() -> bool:
    """Return whether standard error is a terminal or a notebook."""
    return sys.stderr is not None and (
        getattr(sys.stderr, "isatty", bool)() or "ipykernel" in sys.modules
    )


def progress_bar(progress: bool | None, total: float, label: str) -> Any:
    """Return a bar. By default it appears after a second, in a terminal or a notebook."""
    shown = is_watched() if progress is None else progress and sys.stderr is not None
    return tqdm(
        desc=label,
        total=total,
        disable=not shown,
        delay=0 if progress else 1,
        leave=False,
        miniters=0,
        bar_format="{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}",
    )


def status(text: str) -> Any:
    """Return a context in which a terminal or a notebook shows `text`."""
    return tqdm(desc=text, disable=not is_watched(), leave=False, bar_format="{desc}...")
