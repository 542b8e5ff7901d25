"""The `randomwalk` command."""

import io
import os
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from gym_randomwalk.experiments import STUDIES, Study, find, output

app = typer.Typer(
    help="Run the classic studies of reinforcement learning.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


@app.command("list")
def list_studies() -> None:
    """List the studies."""
    for study in STUDIES.values():
        print(f"{study.name:22}{study.title}")


@app.command()
def run(
    names: Annotated[list[str], typer.Argument(metavar="NAME", help="Studies, or 'all'.")],
    runs: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Runs to average.", show_default="the full size"),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="Fixes the results.")] = 0,
    out: Annotated[Path, typer.Option(help="The folder to write to.")] = Path("results"),
) -> None:
    """Run studies. Each prints a table, and writes NAME.png and NAME.csv."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # A folder's name may be beyond its encoding.
        sys.stdout.reconfigure(errors="backslashreplace")
    out = Path(os.path.expanduser(out))  # A shell leaves the ~ of --out=~/results alone.
    try:
        studies = _choose(names)
        output.prepare(out, studies)
        for study in studies:
            print(f"{study.name}: {study.title}", flush=True)
            result = study.run(runs, seed)
            output.save(study, result, out)
            print(output.table(study, result.data))
            print("Wrote {} and {}\n".format(*output.paths(study, out)), flush=True)
    except (ValueError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        raise typer.Exit(1) from None


def _choose(names: list[str]) -> list[Study]:
    named = [find(name) for name in dict.fromkeys(names) if name != "all"]
    chosen = []
    for study in STUDIES.values() if "all" in names else named:
        if not study.needs_torch or find_spec("torch"):
            chosen.append(study)
            continue
        reason = 'it needs PyTorch. In a clone, run: pip install ".[torch]"'
        if study in named:
            raise ValueError(f"cannot run {study.name}: {reason}")
        print(f"Skipping {study.name}: {reason}\n")
    return chosen
