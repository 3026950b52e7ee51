import os
import subprocess
import sys

import pytest
import yaml

from sigsift.cli.main import COMMANDS


def test_train_writes_a_whole_run_that_evaluate_opens(sigsift, small, tones_path, tmp_path, results_in):
    out = tmp_path / "mes résultats (1), b=2"
    done = sigsift("train", *small, f"out={out}", "cache=2018_01")
    assert done.returncode == 0, done.stderr
    assert "mean" in done.stdout and (tmp_path / "2018_01" / "fits").is_dir()
    [result] = results_in(out)
    assert result["snr_source"] == "none" and result["fits"]["trained"] == 1
    assert yaml.safe_load((out / "config.yaml").read_text())["recipe"]["max_epochs"] == 3
    assert {"accuracy.png", "confusion.png"} <= {path.name for path in out.iterdir()}
    assert len(list(out.glob("wandb/offline-run-*/*.wandb"))) == 1

    assert sigsift("train", *small, "out=again", "cache=2018_01", "logger=none").returncode == 0
    [again] = results_in(tmp_path / "again")
    assert (again["fits"]["trained"], again["fits"]["cached"], again["accuracy"]) == (
        0,
        1,
        result["accuracy"],
    )

    done = sigsift("evaluate", f"run={out}", "dataset=frames", f"dataset.path={tones_path}", "out=scored")
    assert done.returncode == 0, done.stderr
    assert results_in(tmp_path / "scored")[0]["dataset"]["test_frames"] == 360


def test_lightning_runs_ddp_on_two_processes_with_the_users_callback(sigsift, small, tmp_path, results_in):
    (tmp_path / "spy.py").write_text(
        "import os, pathlib, pytorch_lightning as pl\n"
        "class Spy(pl.Callback):\n"
        "    def on_train_end(self, trainer, model):\n"
        "        total = sum(weight.sum().item() for weight in model.parameters())\n"
        "        pathlib.Path(f'rank{trainer.global_rank}').write_text(f'{os.getpid()} {total}')\n"
    )
    ddp = ["trainer=lightning", "trainer.accelerator=cpu", "trainer.devices=2", "trainer.strategy=ddp"]
    options = [
        *ddp,
        "trainer.callbacks=[{_target_: spy.Spy}]",
        "recipe.max_epochs=8",
        "logger=none",
        "out=run",
    ]
    done = sigsift("train", *small, *options, env=os.environ | {"PYTHONPATH": str(tmp_path)})
    assert done.returncode == 0, done.stderr
    pids, weights = zip(*((tmp_path / f"rank{rank}").read_text().split() for rank in (0, 1)), strict=True)
    assert len(set(pids)) == 2 and len(set(weights)) == 1
    assert results_in(tmp_path / "run")[0]["accuracy_by_snr"]["10"] > 0.8


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["model=resnet"], "mc_resnet"),
        (["recipe.epochs=3"], "recipe.epochs"),
        (["strategy=snr_subset"], "strategy.snrs"),
        (["seed=[1"], "seed"),
        (["dataset.path=missing.npz"], "missing.npz"),
        (["strategy=snr_subset", "strategy.snrs=[4]"], "no frames at 4 dB"),
        (["recipe.learning_rate=1e6"], "diverged"),
        (["+strategy.colour=red"], "colour"),
        (["-m", "hydra.sweeper.threads=0"], "hydra.sweeper.threads is 0"),
    ],
)
def test_a_mistake_is_a_line_or_two_and_leaves_nothing(sigsift, small, tmp_path, arguments, message):
    kept = [option for option in small if not (option.startswith("model") and "model" in arguments[0])]
    done = sigsift("train", *kept, *arguments)
    *before, last = done.stderr.splitlines()
    assert done.returncode == 1 and last.startswith("error: ") and message in last
    assert all(line.startswith("Training") for line in before)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_shows_examples_without_importing_torch(command):
    arguments = [sys.executable, "-X", "importtime", "-m", "sigsift", *command.split(), "--help"]
    done = subprocess.run(arguments, capture_output=True, text=True, check=True)
    assert f"  sigsift {command}" in done.stdout and " torch\n" not in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train recipe.batch_size=0", "recipe.batch_size is 0"),
        ("train -m recipe.optimizer=muon,sgd", "recipe.optimizer is 'sgd'"),
        ("train dataset=frames dataset.path=typo.npz", "typo.npz does not exist"),
        ("evaluate run=typo", "typo does not exist"),
    ],
)
def test_common_mistakes_are_found_without_importing_torch(sigsift, arguments, message):
    done = sigsift(*arguments.split(), env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert message in done.stderr and " hydra\n" in done.stderr and " torch\n" not in done.stderr
