import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOKS = sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb"))
every_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


@every_notebook
def test_it_runs_and_so_do_the_answers_to_its_exercises(path, tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND")
    notebook = nbformat.read(path, 4)
    answers = re.findall(r"```python\n(.*?)```", notebook.cells[-1].source, re.DOTALL)
    assert 2 <= len(answers) <= 3
    notebook.cells += [nbformat.v4.new_code_cell(answer) for answer in answers]
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    # A slider's error goes to its own output, and does not stop the notebook.
    assert '"output_type": "error"' not in nbformat.writes(notebook)


@every_notebook
def test_it_is_stored_with_figures_and_without_local_paths(path):
    cells = nbformat.read(path, 4).cells
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    assert "git clone" in cells[0].source
    assert any("image/png" in output.get("data", {}) for output in outputs)
    for output in outputs:
        assert output.get("name") != "stderr"
        text = output.get("text") or output["data"]["text/plain"]
        assert "Figure size" not in text or "image/png" in output["data"]
        assert not re.search(r"(/[\w.-]+){3}|widget", text)
