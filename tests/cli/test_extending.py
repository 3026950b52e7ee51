"""docs/extending.md, followed to the letter."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"
WELL_ABOVE_CHANCE = 0.7  # of three classes


def blocks(page, languages):
    return re.findall(rf"^```(?:{languages})\n(.*?)^```", (DOCS / page).read_text("utf-8"), re.M | re.S)


@pytest.fixture
def follow(tmp_path):
    """Write each block into the file that its first comment names, and run commands beside them."""
    for block in blocks("extending.md", "python|yaml") + blocks("experiments.md", "yaml"):
        path = tmp_path / re.search(r"^# (\S+\.(?:py|yaml))$", block, re.M)[1]
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(block, encoding="utf-8")

    def run(script):
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        options = {"cwd": tmp_path, "env": os.environ | {"PATH": path}, "capture_output": True, "text": True}
        done = subprocess.run(["bash", "-ec", script], **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def test_a_model_a_dataset_and_a_strategy_from_outside_train_sweep_and_evaluate(follow, results_in, tmp_path):
    follow(*blocks("extending.md", "sh"))
    fresh, mine, *widths = results_in(tmp_path / "outputs")
    assert mine["name"] == "chirps small_cnn two_halves"
    assert {tuple(member["snrs"]) for member in mine["members"].values()} <= {(-10, -5), (0, 5)}
    assert (mine["snr_source"], fresh["snr_source"]) == ("label", "estimated")
    assert [result["overrides"] for result in widths] == [["model.width=4"], ["model.width=8"]]
    assert min(result["accuracy"] for result in (fresh, mine, *widths)) > WELL_ABOVE_CHANCE


def test_the_library_and_a_plain_trainer_train_them_too(follow, results_in, tmp_path):
    printed = follow("python with_library.py; python with_trainer.py")
    accuracies = [result["accuracy"] for result in results_in(tmp_path / "outputs")]
    assert len(accuracies) == 2 and min(*accuracies, float(printed.split()[-1])) > WELL_ABOVE_CHANCE


def test_an_experiment_from_outside_builds_on_the_papers(follow, results_in, tmp_path):
    follow("PYTHONPATH=. sigsift train experiment=mine --config-dir my_conf size=tiny out=out")
    assert [result["choices"]["model"] for result in results_in(tmp_path / "out")] == [
        "mc_resnet",
        "small_cnn",
    ]
    assert (tmp_path / "out" / "report" / "index.html").stat().st_size > 10_000


@pytest.mark.parametrize("flag", [["--config-dir", "mine"], ["--config-dir=mine"], ["-cd", "mine"]])
def test_a_file_with_a_built_in_name_is_refused(sigsift, tmp_path, flag):
    (tmp_path / "mine" / "model").mkdir(parents=True)
    (tmp_path / "mine" / "model" / "siftnet.yaml").write_text("_target_: my_model.SmallCnn")
    done = sigsift("train", "seed=1", *flag, "model=siftnet")
    assert done.returncode == 1
    assert done.stderr.startswith("error: mine/model/siftnet.yaml has the name of a built-in")


@pytest.mark.parametrize(
    ("start", "found"), [("", "is 0"), ("\ufeff", "must begin"), ("# Mine\r\n", "must begin")]
)
def test_an_experiment_saved_on_windows_is_followed_or_refused_but_never_ignored(
    sigsift, tmp_path, start, found
):
    (tmp_path / "experiment").mkdir()
    text = f"{start}# @package _global_\r\nrecipe:\r\n  batch_size: 0\r\n"
    (tmp_path / "experiment" / "mine.yaml").write_bytes(text.encode())
    assert found in sigsift("train", "--config-dir=.", "experiment=mine").stderr
