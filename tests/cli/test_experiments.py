"""Every experiment, through the entry point. Calling it in this process spares the start-ups."""

import csv
import signal
import sys

import pytest
from matplotlib.figure import Figure

from sigsift.cli import main, sweep
from sigsift.cli.main import CONF

# What each report must hold: parts of its files' names, and the published accuracies beside ours.
ALL_SNR = {89.69, 89.62, 94.02, 74.67, 89.18}
BAND = {86.14, 91.96, 73.23, 89.67}
SINGLE_SNR = {90.19, 99.72}
EXPECTED = {
    "mc_architectures": (["accuracy.png", "time.png"], {63.0, 60.46}),
    "mc_single_snr": (["published_curves.png", "epochs.csv"], {63.0, 60.46}),
    "mc_offsets": (["snr_offsets.png"], {60.46}),
    "mc_boosting": (["chosen_sets.png", "three_colour_1.png"], {63.0, 60.46, 65.9}),
    "mc_2018": (["snr_offsets.png"], set()),
    "ci_architectures": (["summary.tex"], ALL_SNR | SINGLE_SNR | {89.41, 89.65, 89.38, 89.5}),
    "ci_inputs": (["by_snr.csv"], SINGLE_SNR | {94.78}),
    "ci_single_snr": (["published_curves.png"], ALL_SNR | SINGLE_SNR),
    "ci_offsets": (["snr_offsets.png"], SINGLE_SNR),
    "ci_boosting": (["chosen_sets.png"], ALL_SNR | SINGLE_SNR),
    "ci_bagging_snr": (["comparisons.csv", "01_accuracy.png"], set()),
    "ci_bagging_size": (["bagging_by_size_1.png"], set()),
    "ci_technologies": (["technology.png", "technology.csv", "confusion.png"], ALL_SNR),
    "ci_bands": (["same_classes.csv", "04_confusion.png"], ALL_SNR | BAND | {63.63, 91.49, 52.55, 92.86}),
    "ci_best_snr": (["training_snr.png"], ALL_SNR | BAND | {80.22, 77.0}),
    "ci_pca": (["accuracy_2.png"], ALL_SNR | BAND | {87.26, 85.76, 84.87, 84.11, 83.58, 83.1, 82.2}),
    "ci_subsampling": (["accuracy.png"], ALL_SNR),
    "ci_combined": (["epochs.csv"], ALL_SNR | {89.41, 77.0}),
}
# The simulator, the frames in its cells at full size, the published set, and the paper's split and recipe.
SETTINGS = {
    "mc": ("SimRml2016", 6000, "RadioML2016B", "wang"),
    "mc_2018": ("SimModulation", 4096, "RadioML2018", "wang"),
    "ci": ("SimIsm", 715, "SchmidtISM", "zhang"),
}


@pytest.fixture
def train(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setenv("HYDRA_FULL_ERROR", "1")
    # Drawing would take most of the time, and tests/reporting draws each kind of figure.
    monkeypatch.setattr(Figure, "savefig", lambda _, path: path.write_bytes(b""))

    def run(*arguments):
        monkeypatch.setattr(
            sys, "argv", ["sigsift", "train", *arguments, "hydra/launcher=basic", "logger=none"]
        )
        main.main()

    return run


@pytest.fixture
def compose(train, monkeypatch, tmp_path):
    """The configs of an experiment's runs, none of them trained."""
    (tmp_path / "file").touch()
    found = []
    monkeypatch.setattr(sweep, "run_sweep", lambda master, configs, *_: found.append(configs))
    return lambda *arguments: train(*arguments) or found.pop()


def kind(node):
    return node._target_.rpartition(".")[2]


def test_every_experiment_is_tested_and_documented():
    names = {path.stem for path in (CONF / "experiment").glob("*.yaml")}
    manual = (CONF.parent / "docs" / "experiments.md").read_text(encoding="utf-8")
    assert names == EXPECTED.keys() and all(f"`{name}`" in manual for name in names)


@pytest.mark.parametrize("name", EXPECTED)
def test_an_experiment_runs_and_reports_beside_the_published_values(train, tmp_path, capsys, name):
    train(f"experiment={name}", "size=tiny", "out=out")
    assert capsys.readouterr().out.endswith("Report: out/report/index.html\n")
    files, published = EXPECTED[name]
    assert [end for end in files if not list(tmp_path.glob(f"out/report/*/*_{end}"))] == []
    tables = [path.read_text("utf-8-sig") for path in tmp_path.glob("out/report/tables/*_published.csv")]
    rows = [row for table in tables for row in csv.DictReader(table.splitlines())]
    assert {float(row["Published (%)"]) for row in rows} == published
    assert all("data" in row["What differs"] and "size (tiny)" in row["What differs"] for row in rows)
    assert not any("recipe" in row["What differs"] for row in rows)


@pytest.mark.parametrize("name", EXPECTED)
def test_an_experiment_is_the_papers_on_a_file_and_small_on_its_simulator(compose, name):
    simulator, _, published, paper = SETTINGS.get(name) or SETTINGS[name[:2]]
    for config in compose(f"experiment={name}", "dataset.path=file"):
        assert (kind(config.dataset), config.dataset.path, config.size) == (published, "file", "full")
        assert config.dataset.snrs is config.dataset.frames_per_cell_limit is None
        assert config.dataset.split == config.hydra.runtime.choices.recipe == paper
        assert (config.recipe.max_epochs, config.recipe.steps) == (500, None)
    configs = compose(f"experiment={name}")
    for config in configs:
        assert (kind(config.dataset), config.dataset.split, config.size) == (simulator, paper, "small")
        asked = config.strategy.get("targets") or config.strategy.get("snrs") or []
        assert set(asked) <= set(config.dataset.snrs)
    # A size skips the options that a run lacks, so a misspelt one would be skipped by all.
    for size in configs[0].hydra.sweeper.sizes.values():
        for group, _, option in (key.partition(".") for key in size if key not in ("runs", "model.dense")):
            assert any(option in config[group] for config in configs)


@pytest.mark.parametrize("name", ["mc_offsets", "mc_2018", "ci_offsets"])
def test_either_source_takes_any_size(compose, name):
    simulator, frames, published, _ = SETTINGS.get(name) or SETTINGS[name[:2]]
    data = compose(f"experiment={name}", "size=full")[0].dataset
    assert (kind(data), data.frames_per_cell) == (simulator, frames)
    assert data.frame_length == (1024 if name == "mc_2018" else 128)
    data = compose(f"experiment={name}", "size=tiny", "dataset.path=file")[0].dataset
    assert (kind(data), data.frames_per_cell_limit, len(data.snrs)) == (published, 8, 2)


def test_the_command_line_outranks_the_size_and_sweeps(compose):
    configs = compose("experiment=mc_offsets", "recipe.max_epochs=2", "dataset.split=blocks", "seed=0,1")
    assert [(each.recipe.max_epochs, each.dataset.split, each.seed) for each in configs] == [
        (2, "blocks", 0),
        (2, "blocks", 1),
    ]
    assert compose("experiment=ci_bagging_snr", "strategy.targets=[-8]")[0].strategy.targets == [-8]


def test_experiments_share_their_fits_on_another_published_set(train, write_tones, results_in, tmp_path):
    path = write_tones(tmp_path / "set.npz", classes=("BPSK", "QPSK"), snrs=(4, 6, 8))
    for name in ("mc_single_snr", "mc_offsets"):
        train(f"experiment={name}", "size=tiny", "dataset=rml2016_04c", f"dataset.path={path}", f"out={name}")
    [result] = results_in(tmp_path / "mc_offsets")
    assert result["fits"]["trained"] == 0 and result["dataset"]["test_frames"] == 2 * 2 * 4
    assert (tmp_path / "mc_offsets" / "rml2016_04c-mc_resnet3-single_snr-seed0").is_dir()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["experiment=mc_offsets", "size=huge"], "Choose from full, small, tiny"),
        (["size=tiny"], "belongs to an experiment"),
        (["experiment=mc_offsets", "size=small,tiny"], "one experiment at one size"),
        (["-m", "experiment=mc_offsets,ci_offsets"], "one experiment at one size"),
        (["experiment=mc_offsets", "dataset.path=nowhere"], "nowhere does not exist"),
    ],
)
def test_a_mistake_is_named(train, arguments, cause):
    with pytest.raises(SystemExit, match=f"^error: .*{cause}"):
        train(*arguments)
