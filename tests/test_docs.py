import pytest
from helpers import python
from pages import EXAMPLE, ROOT, check_examples

import agents
from gym_randomwalk import ENV_IDS, experiments

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def text(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


# tests/clients runs the page on other libraries.
@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    [p for p in PAGES if "```python" in p.read_text("utf-8") and p.name != "libraries.md"],
    ids=lambda page: page.name,
)
def test_examples(page, tmp_path):
    check_examples(page, tmp_path)


def test_the_recipe_for_marking_tells_right_from_wrong(tmp_path):
    (recipe,) = (code for code, _ in EXAMPLE.findall(text("diagnose.md")) if "pytest" in code)
    (tmp_path / "test_homework.py").write_text(recipe, encoding="utf-8")
    (tmp_path / "homework").mkdir()
    for student, rule in ("right", "QLearning"), ("wrong", "ExpectedSarsa"):
        (tmp_path / f"homework/{student}.py").write_text(f"from agents import {rule} as QLearner")
    printed = python("import pytest; pytest.main(['test_homework.py'])", cwd=tmp_path)
    assert "test_q_learning[wrong]" in printed
    assert "1 failed, 1 passed" in printed


def test_everything_public_is_in_the_manual():
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    assert [name for name in agents.__all__ if name not in manual] == ["__version__"]
    problems = text("environments.md") + text("tables.md")
    assert [name for name in ENV_IDS if name not in problems] == []
    assert [name for name in experiments.STUDIES if f"/{name}.png" not in text("studies.md")] == []
    tutorials = [path.name for path in (ROOT / "notebooks").glob("*.ipynb")]
    assert [name for name in tutorials if name not in text("tutorials.md")] == []
