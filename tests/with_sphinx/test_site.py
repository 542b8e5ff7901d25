import os
import shutil
import subprocess
import sys

import pytest
from pages import ROOT

LINKS = """
[a](no-page.md) [b](sweeps.md#no-anchor-there) [c](#no-anchor-here) [d](../agents/no_file.py)
![e](images/no-image.png)
"""
NAMES = '''
from dataclasses import dataclass

def bare_function(): ...

@dataclass
class BareRecord:
    x: int

class BareClass(QLearning): ...

class Partly(QLearning):
    """An agent.

    Args:
        env: An environment.
    """

    bare_setting: float = 1.0

    def bare_method(self): ...

BARE_CONSTANT = 1
__all__ += ["bare_function", "BareRecord", "BareClass", "Partly", "BARE_CONSTANT"]
'''


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    """Run `make docs` on a copy of the project with faults in it."""
    copy = tmp_path_factory.mktemp("site") / "project"
    shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".*", "build", "__pycache__"))
    (copy / ".venv-docs").symlink_to(sys.prefix)
    additions = {"docs/start.md": LINKS, "agents/__init__.py": NAMES, "docs/stray.md": "# Stray"}
    for name, addition in additions.items():
        with (copy / name).open("a", encoding="utf-8") as file:
            file.write(addition)
    return subprocess.run(
        ["make", "--old-file=.venv-docs/ready", "docs"],
        cwd=copy,
        env=os.environ | {"PYTHONPATH": str(copy)},
        capture_output=True,
        text=True,
        check=False,
    )


@pytest.mark.parametrize(
    "fault",
    [
        "no-page.md",
        "no-anchor-there",
        "no-anchor-here",
        "no_file.py",
        "no-image.png",
        "stray.md",
        "bare_function has no docstring",
        "BareRecord has no docstring",
        "BareClass has no docstring",
        "bare_method has no docstring",
        "does not describe its argument bare_setting",
        "BARE_CONSTANT is not in the reference",
    ],
)
def test_the_build_fails_and_names_the_fault(build, fault):
    assert build.returncode != 0
    assert any("WARNING" in line and fault in line for line in build.stderr.splitlines())
