"""A study's files and its printed table."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas
import xarray

from gym_randomwalk.experiments.study import Result, Study


def paths(study: Study, folder: Path) -> list[Path]:
    """Return where the figure and the data go."""
    return [folder / f"{study.name}.png", folder / f"{study.name}.csv"]


@contextmanager
def _scratch(folder: Path) -> Iterator[Path]:
    # Not `tempfile`, which on Windows retries a read-only folder almost for ever.
    (scratch := folder / f".{uuid.uuid4().hex}").mkdir()
    try:
        yield scratch
    finally:
        shutil.rmtree(scratch)


def prepare(folder: Path, studies: list[Study]) -> None:
    """Make the folder, and refuse now if the studies' files could not be written later."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with _scratch(folder):
            pass
    except OSError as error:
        raise ValueError(f"cannot write to the folder {folder}: {error.strerror}") from None
    for path in (path for study in studies for path in paths(study, folder)):
        if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
            raise ValueError(f"cannot write to {path}")


def save(study: Study, result: Result, folder: Path) -> None:
    """Write the figure and the data. Earlier ones are replaced only once both are whole."""
    with _scratch(folder) as scratch:
        figure, data = drafts = paths(study, scratch)
        result.figure.savefig(figure, dpi=110)
        tidy(result.data, study.exported).to_csv(data, index=False)
        for draft, path in zip(drafts, paths(study, folder), strict=True):
            draft.replace(path)


def tidy(data: xarray.Dataset, names: tuple[str, ...]) -> pandas.DataFrame:
    """Return a column for each dimension and variable, and a row for each point.

    Variables over unrelated dimensions get rows of their own, told apart by a `part` column.
    """
    parts: list[list[str]] = []
    for name in names:
        columns = [column for column in (name, f"{name}_sem") if column in data]
        home = next((p for p in parts if set(data[name].dims) <= set(data[p[0]].dims)), None)
        if home is None:
            parts.append(columns)
        else:
            home += columns
    frames = {part[0]: data[part].to_dataframe(data[part[0]].dims).reset_index() for part in parts}
    if len(frames) == 1:
        return frames[names[0]]
    # Nullable types keep whole numbers whole beside the other part's blanks.
    frames = {
        name: f.astype(dict.fromkeys(f.select_dtypes("integer"), "Int64"))
        for name, f in frames.items()
    }
    return pandas.concat(frames, names=["part", None]).reset_index("part")


def table(study: Study, data: xarray.Dataset) -> str:
    """Return the study's short table."""
    columns = {name: column.to_series() for name, column in study.summarise(data).items()}
    frame = pandas.DataFrame(columns)
    formats = {frame.index.name: lambda key: key if isinstance(key, str) else f"{key:g}"}
    return str(frame.reset_index().to_string(index=False, formatters=formats, float_format="%.4f"))
