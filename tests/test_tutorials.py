"""The tutorials as they are stored. `with_torch/test_notebooks.py` runs them."""

import json
import re
from pathlib import Path

import pytest
from matplotlib.font_manager import FontProperties
from matplotlib.mathtext import MathTextParser

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))
# What JupyterLab leaves for a cell in a window 1,024 pixels wide, with the file browser open.
PIXELS, COLUMNS = 580, 74

pytestmark = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def cells(path):
    found = json.loads(path.read_text(encoding="utf-8"))["cells"]
    return [cell | {"source": "".join(cell["source"])} for cell in found]


def prose(path):
    return "\n\n".join(cell["source"] for cell in cells(path) if cell["cell_type"] == "markdown")


def outputs(path):
    return [output for cell in cells(path) for output in cell.get("outputs", [])]


def width(equation):
    """Return about how many pixels a displayed equation takes, by setting it in the same font."""
    font = FontProperties(size=20, math_fontfamily="cm")  # At 18 it falls up to a tenth short.
    rows = re.sub(r"\\(begin|end){aligned}|\n", " ", equation).split(r"\\")
    columns = zip(*(row.split("&") for row in rows), strict=True)
    parse = MathTextParser("path").parse
    return sum(max(parse(f"${{}}{part}$", 72, font).width for part in parts) for parts in columns)


def test_an_exercise_has_its_own_cell_then_an_empty_one_then_a_hidden_answer(path):
    found = cells(path)
    places = [i for i, cell in enumerate(found) if "### Exercise" in cell["source"]]
    assert len(places) >= 2
    for number, i in enumerate(places, 1):
        question, work, answer = found[i : i + 3]
        assert question["source"].startswith(f"### Exercise {number}\n")
        assert question["source"].count("### ") == 1
        assert (work["cell_type"], work["source"]) == ("code", "")
        assert answer["source"].startswith("<details><summary>Answer</summary>\n")
        assert answer["source"].endswith("</details>")
        assert "\nassert " in answer["source"]
    assert prose(path).count("<details>") == len(places)


def test_equations_and_code_fit_a_narrow_window(path):
    equations = re.findall(r"\$\$(.*?)\$\$", prose(path), re.DOTALL)
    assert equations
    assert [equation for equation in equations if width(equation) > PIXELS] == []
    code = [cell["source"] for cell in cells(path) if cell["cell_type"] == "code"]
    code += re.findall(r"```python\n(.*?)```", prose(path), re.DOTALL)
    assert [line for text in code for line in text.splitlines() if len(line) > COLUMNS] == []


def test_no_sentence_starts_a_list_by_accident(path):
    assert re.findall(r"^[> ]*(?:\d+[.)]|[+*])(?: .*)?$", prose(path), re.MULTILINE) == []


def test_a_result_is_a_figure_or_text_that_says_what_it_is(path):
    assert any("image/png" in output.get("data", {}) for output in outputs(path))
    for output in outputs(path):
        if "image/png" not in output.get("data", {}):
            assert output.get("name") == "stdout"
            text = "".join(output["text"])
            assert text[0].isalpha()
            assert not re.search(r"dtype|array\(|np\.|(/[\w.-]+){3}", text)


def test_it_is_stored_as_run_once_from_top_to_bottom(path):
    code = [cell for cell in cells(path) if cell["cell_type"] == "code" and cell["source"]]
    assert [cell["execution_count"] for cell in code] == list(range(1, len(code) + 1))


def test_it_says_how_to_install_what_it_imports(path):
    setup, imports = (cell["source"] for cell in cells(path)[:2])
    assert "git clone" in setup
    (line,) = re.findall(r"%pip install .*", setup)
    for module in "ipywidgets", "stable_baselines3":
        assert (module.replace("_", "-") in line) == (module in imports)


def test_its_links_lead_somewhere_and_one_to_the_next_tutorial(path):
    links = [path.parent / link for link in re.findall(r"\]\(([^)#]+)", prose(path))]
    assert [link for link in links if not link.is_file()] == []
    assert path == NOTEBOOKS[-1] or NOTEBOOKS[NOTEBOOKS.index(path) + 1] in links
