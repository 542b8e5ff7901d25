"""The progress bar, in a real kernel."""

import textwrap

import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook

SETUP = """
import contextlib, io, multiprocessing, sys, threading, time
sys.modules["ipywidgets"] = None
import agents, gym_randomwalk
from agents.core.progress import progress_bar, status
"""
EMPTY = {"output_type": "display_data", "data": {}, "metadata": {}}


class Recorder(NotebookClient):
    def process_message(self, msg, cell, cell_index):
        if msg["msg_type"] == "update_display_data":
            self.lines.append(msg["content"]["data"].get("text/plain"))
        return super().process_message(msg, cell, cell_index)


@pytest.fixture(scope="module")
def run():
    """Run a cell, and return the lines that it showed in passing and the outputs that it left."""
    client = Recorder(new_notebook(), timeout=120)

    def run(code):
        client.lines, cell = [], new_code_cell(textwrap.dedent(code))
        client.nb.cells.append(cell)
        client.execute_cell(cell, len(client.nb.cells) - 1)
        return client.lines, cell.outputs

    with client.setup_kernel():
        run(SETUP)
        yield run


def test_a_sweeps_bar_is_taken_away_and_what_was_printed_stays(run):
    lines, outputs = run("""
        print("before")
        agents.sweep(agents.NStepTD, "RandomWalk-v0", runs=2, episodes=2, progress=True)
        print("after")
    """)
    assert lines[0].startswith("sweep   0%|")
    assert [output.get("text", output) for output in outputs] == ["before\n", EMPTY, "after\n"]


def test_a_worker_thread_can_be_the_first_to_show_the_bar(run):
    lines, outputs = run("""
        with progress_bar(None, 4, "work") as bar:
            time.sleep(1.1)
            worker = threading.Thread(target=bar.update)
            worker.start()
            worker.join()
    """)
    assert lines[0].startswith("work  25%|█")
    assert outputs == [EMPTY]


def test_an_interrupt_takes_away_both_a_bar_and_a_status(run):
    lines, outputs = run("""
        with contextlib.suppress(KeyboardInterrupt):
            with progress_bar(True, 1, "work"), status("compiling"):
                raise KeyboardInterrupt
    """)
    assert lines[1:] == ["compiling...", None, None]
    assert outputs == [EMPTY, EMPTY]


@pytest.mark.parametrize("progress", [None, False])
def test_short_or_silenced_work_shows_nothing(run, progress):
    assert run(f"with progress_bar({progress}, 1, 'work') as bar: bar.update()") == ([], [])


def test_a_redirected_stream_gets_the_text(run):
    lines, (output,) = run("""
        with contextlib.redirect_stderr(io.StringIO()) as stream, status("compiling"):
            pass
        print(stream.getvalue().strip())
    """)
    assert (lines, output.name, output.text) == ([], "stdout", "compiling...\n")


def test_a_forked_worker_shows_nothing(run):
    lines, (output,) = run("""
        def work():
            with status("compiling") as line:
                print(line.disable, end="", flush=True)

        worker = multiprocessing.get_context("fork").Process(target=work)
        worker.start()
        worker.join()
        time.sleep(0.5)
    """)
    assert (lines, output.text) == ([], "True")
