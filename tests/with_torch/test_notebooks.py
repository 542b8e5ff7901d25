"""The tutorials, run. `test_tutorials.py` checks them as they are stored."""

import asyncio
import platform
import re
from itertools import pairwise
from pathlib import Path

import nbformat
import pytest
from jupyter_client.kernelspec import get_kernel_spec
from nbclient import NotebookClient
from traitlets.config.loader import PyFileConfigLoader

NOTEBOOKS = sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb"))
MOVE_THE_SLIDERS = """
from unittest.mock import patch

titles = []
with patch.object(plt, "show", lambda: titles.append(plt.gcf().axes[0].get_title())):
    for slider in {function}.widget.kwargs_widgets:
        plt.close("all")
        slider.value = slider.get_interact_value() + 2 * slider.step
        assert f"= {{slider.value:.3g}}" in titles[-1], titles
assert len(set(titles)) == len({function}.widget.kwargs_widgets) > 1, titles
"""


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_it_runs_with_its_answers_and_sliders(path, tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND")
    # nbclient can miss a cell's reply while it echoes a slider's output to the kernel, and hang.
    monkeypatch.setattr("nbclient.output_widget.OutputWidget.send", lambda *args, **keywords: None)
    stored, notebook = nbformat.read(path, 4).metadata, nbformat.read(path, 4)
    for work, answer in pairwise(notebook.cells):
        if not work.source:
            (work.source,) = re.findall(r"```python\n(.*?)```", answer.source, re.DOTALL)
    code = "\n".join(cell.source for cell in notebook.cells)
    for function in re.findall(r"interact\(\s*(\w+)", code):
        notebook.cells.append(nbformat.v4.new_code_cell(MOVE_THE_SLIDERS.format(function=function)))
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()

    # A slider's error goes to its own output, and does not stop the notebook.
    assert not re.search('"output_type": "error"|"name": "stderr"', nbformat.writes(notebook))
    # JupyterLab writes these on opening, and marks the notebook as changed if they differ.
    kernel = get_kernel_spec("python3")
    spec = {"name": "python3", "display_name": kernel.display_name, "language": kernel.language}
    language = notebook.metadata.language_info | {"version": stored.language_info.version}
    assert stored == {"kernelspec": spec, "language_info": language}


def test_the_own_agent_tutorial_hides_the_fix_and_defines_a_report_before_using_one():
    cells = nbformat.read(NOTEBOOKS[5], 4).cells

    def first(text):
        return next(i for i, cell in enumerate(cells) if text in cell.source)

    assert first("report = ") < first("report.ok") < first("### Exercise 1")
    assert cells[first("while self.window")].source.startswith("<details>")
    assert first("while self.window") < first("(agents.Agent):") == first("while len(self.window)")


def test_the_lab_settings_serve_the_manual_and_name_the_readers_python(tmp_path):
    config = PyFileConfigLoader(str(NOTEBOOKS[0].with_name(".jupyter.py"))).load_config()
    assert Path(config.ServerApp.root_dir, "docs").is_dir()
    notebook = nbformat.read(NOTEBOOKS[0], 4)
    notebook.metadata.language_info.version = "3.0.0"
    nbformat.write(notebook, tmp_path / "old.ipynb")
    files = config.ServerApp.contents_manager_class(root_dir=str(tmp_path))
    files.notary.data_dir = str(tmp_path)
    served = asyncio.run(files.get("old.ipynb"))["content"]
    assert served.metadata.language_info.version == platform.python_version()
    assert nbformat.read(tmp_path / "old.ipynb", 4) == notebook
    assert asyncio.run(files.get("old.ipynb", content=False))["content"] is None
    files.notary.store.close()
