import io
import os
import subprocess
import sys

import pandas
import pytest
from PIL import Image
from typer.testing import CliRunner

from gym_randomwalk import experiments
from gym_randomwalk.experiments import cli, output


def invoke(*arguments):
    return CliRunner().invoke(cli.app, list(map(str, arguments)))


def test_run_writes_a_figure_and_data_under_cp1252_with_no_display(tmp_path):
    out = tmp_path / "λ"
    command = [sys.executable, "-m", "gym_randomwalk", "run", "td-lambda", "bandit", "--runs", "3"]
    env = {k: v for k, v in os.environ.items() if k not in ("DISPLAY", "MPLBACKEND")}
    done = subprocess.run(
        [*command, "--seed", "4", "--out", out],
        capture_output=True,
        env=env | {"PYTHONIOENCODING": "cp1252"},
    )
    assert (done.returncode, done.stderr) == (0, b"")
    assert b"best alpha" in done.stdout
    assert sorted(os.listdir(out)) == ["bandit.csv", "bandit.png", "td-lambda.csv", "td-lambda.png"]
    with Image.open(out / "bandit.png") as image:
        assert image.width > 1000
    frame, wanted = (
        pandas.read_csv(out / "td-lambda.csv"),
        experiments.run("td-lambda", runs=3, seed=4),
    )
    assert list(frame) == ["lambda_", "alpha", "rms_error_avg", "rms_error_avg_sem"]
    assert frame.rms_error_avg.tolist() == pytest.approx(wanted.data.rms_error_avg.values.ravel())


def test_list():
    assert [line.split()[0] for line in invoke("list").output.splitlines()] == list(
        experiments.STUDIES
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["bandit", "nope"], "no study 'nope'"),
        (["bandit", "--runs", 0], "--runs"),
        (["bandit", "--seed", -1], "--seed"),
    ],
)
def test_bad_arguments_change_nothing(tmp_path, arguments, message):
    done = invoke("run", *arguments, "--out", tmp_path / "out")
    assert isinstance(done.exception, SystemExit)
    assert message in done.output
    assert not os.listdir(tmp_path)


@pytest.mark.parametrize("blocked", ["file", "file/inner", "folder"])
def test_a_folder_that_cannot_be_written_is_refused_first(tmp_path, blocked):
    (tmp_path / "file").touch()
    (tmp_path / "folder/bandit.csv").mkdir(parents=True)
    done = invoke("run", "bandit", "--runs", 10**12, "--out", tmp_path / blocked)
    assert (done.exit_code, type(done.exception)) == (1, SystemExit)
    assert "Error: cannot write to" in done.output


def test_a_failed_write_leaves_the_earlier_files(tmp_path, monkeypatch):
    def full_disk(*arguments):
        raise OSError("no space left")

    (tmp_path / "n-step-updates.png").write_text("earlier")
    monkeypatch.setattr(output, "tidy", full_disk)
    assert "no space left" in invoke("run", "n-step-updates", "--out", tmp_path).output
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_without_pytorch_all_skips_one_study_and_says_so(tmp_path, monkeypatch):
    few = {name: experiments.STUDIES[name] for name in ("context-bandit", "n-step-updates")}
    monkeypatch.setattr(cli, "STUDIES", few)
    monkeypatch.setattr(cli, "find_spec", lambda name: None)
    done = invoke("run", "all", "--out", tmp_path)
    assert done.exit_code == 0
    assert "Skipping context-bandit: it needs PyTorch" in done.output
    assert len(os.listdir(tmp_path)) == 2
    assert invoke("run", "context-bandit", "--out", tmp_path).exit_code == 1


@pytest.mark.parametrize("stream", [None, io.StringIO()])
def test_a_tilde_is_the_home_folder_and_any_stdout_will_do(tmp_path, monkeypatch, stream):
    for name in "HOME", "USERPROFILE":
        monkeypatch.setenv(name, str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "stdout", stream)
    cli.app(["run", "n-step-updates", "--out=~/results"], standalone_mode=False)
    assert os.listdir(tmp_path) == ["home"]
    assert len(os.listdir(tmp_path / "home/results")) == 2
