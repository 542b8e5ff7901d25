"""Running the examples of a Markdown page."""

import re
from pathlib import Path

from helpers import python

ROOT = Path(__file__).parents[1]
# A Python block, and the block of its output if that comes next.
EXAMPLE = re.compile(r"```python\n(.*?)```\n(?:\n```text\n(.*?)```\n)?", re.DOTALL)
MARK = "--- next example ---"


def check_examples(page, folder):
    """Run a page's examples in order, in a new interpreter, and compare what they print."""
    examples = EXAMPLE.findall(page.read_text(encoding="utf-8"))
    assert examples
    printed = python(f"print({MARK!r})\n".join(code for code, _ in examples), cwd=folder)
    for (code, shown), real in zip(examples, printed.split(MARK), strict=True):
        assert not shown or real.strip() == shown.strip(), f"{code}\nprints:\n{real}"
