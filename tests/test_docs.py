import re

import pytest
from pages import ROOT, check_examples

import agents
from gym_randomwalk import ENV_IDS, experiments

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def text(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


# tests/clients runs the page on other libraries.
@pytest.mark.parametrize(
    "page",
    [p for p in PAGES if "```python" in p.read_text("utf-8") and p.name != "libraries.md"],
    ids=lambda page: page.name,
)
def test_examples(page, tmp_path):
    check_examples(page, tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_everything_public_is_in_the_manual():
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    assert [name for name in agents.__all__ if name not in manual] == ["__version__"]
    problems = text("environments.md") + text("tables.md")
    assert [name for name in ENV_IDS if name not in problems] == []
    assert [name for name in experiments.STUDIES if f"`{name}`" not in text("studies.md")] == []
