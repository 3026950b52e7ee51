"""The Python API, without start-up: its workflows and strategies on each input, and each model's pace.

python benchmarks/library.py
python benchmarks/library.py --tables strategies --inputs small usual

Workflows and strategies train siftnet_tiny for one epoch, each into an empty cache.
"""

import contextlib
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
import yaml
from inputs import chosen, print_table, write_input

import sigsift
from sigsift.cli.main import CONF
from sigsift.data.frames import UserFrames
from sigsift.data.simulated import SimIsm, SimModulation
from sigsift.models.architecture import Architecture
from sigsift.models.recipe import FAST, Recipe
from sigsift.models.siftnet import TINY, SiftNet
from sigsift.reporting.report import write_report
from sigsift.strategies.adapt import Adapt
from sigsift.strategies.bagging import Bagging
from sigsift.strategies.boosting import Boosting
from sigsift.strategies.fast_boosting import FastBoosting
from sigsift.strategies.selection import AllSnr, BestSnr, SingleSnr, SnrSubset, UniformFraction
from sigsift.training.devices import first_device, keep_freed_memory
from sigsift.training.feed import Feed
from sigsift.training.fit import Fit
from sigsift.training.forecast import forecast_seconds
from sigsift.training.scoring import logits_of
from sigsift.training.worker import training_state
from sigsift.transforms.transform import Transform
from sigsift.workflows.evaluate import evaluate
from sigsift.workflows.export import export
from sigsift.workflows.plan import Plan
from sigsift.workflows.run import Run
from sigsift.workflows.train import train

TARGETS = [-10, 0]
STRATEGIES = {
    "all_snr": AllSnr(),
    "snr_subset": SnrSubset(TARGETS),
    "uniform_fraction": UniformFraction(),
    "best_snr": BestSnr(),
    "single_snr": SingleSnr(TARGETS),
    "bagging": Bagging(TARGETS),
    "adapt": Adapt(TARGETS),
    "fast_boosting": FastBoosting(TARGETS),
    "boosting": Boosting(TARGETS),
}


def timed(function, *arguments, **options):
    started = time.perf_counter()
    answer = function(*arguments, **options)
    return time.perf_counter() - started, answer


def base_of(folder):
    data = UserFrames(path=folder / "frames.npz", cache=folder)
    return Fit.of(data, Architecture(SiftNet, **TINY), Transform(), replace(FAST, max_epochs=1))


def workflows(folder):
    seconds = {}
    seconds["Conversion"], base = timed(base_of, folder)
    for row, out in ("`train`", "run"), ("`train`, all cached", "again"):
        seconds[row], _ = timed(train, Plan(base, AllSnr(), out=folder / out), folder)
    seconds["`evaluate`"], _ = timed(evaluate, Run.open(folder / "run"), base.data.dataset, folder / "scored")
    seconds["`write_report`"], _ = timed(write_report, folder / "run", folder / "report")
    seconds["`export`"], _ = timed(export, folder / "run", folder / "bundle")
    seconds["`load`"], model = timed(sigsift.load, folder / "bundle")
    samples = np.fromfile(folder / "capture.cf32", np.complex64)
    seconds["`probabilities`"], _ = timed(model.probabilities, samples.reshape(-1, base.data.length))
    seconds["`classify`"], _ = timed(model.classify, samples.reshape(-1, base.data.length))
    seconds["`stream`"], _ = timed(list, model.stream(samples, 1e6))
    return {row: f"{value:.2f}" for row, value in seconds.items()}


def strategies(folder):
    cells, base = {}, base_of(folder)
    for name, strategy in STRATEGIES.items():
        seconds, result = timed(train, Plan(base, strategy, out=folder / name), folder / f"{name}_cache")
        cells[f"`{name}`"] = f"{seconds:.1f} ({result['fits']['trained']})"
    return cells


def on_input(table, name):
    with tempfile.TemporaryDirectory() as scratch, contextlib.redirect_stdout(sys.stderr):
        write_input(name, Path(scratch))
        return table(Path(scratch))


def models(length, batch_size, folder):
    """Frames a second of training steps and of scoring, on one core or one GPU. ci_* models get spectra."""
    keep_freed_memory()
    training, scoring = {}, {}
    for path in sorted((CONF / "model").glob("*.yaml")):
        simulator = SimIsm if path.stem.startswith("ci_") else SimModulation
        data = simulator(frames_per_cell=2 * batch_size // 10, snrs=[0], frame_length=length, cache=folder)
        model = Architecture.from_json(yaml.safe_load(path.read_text()))
        recipe = replace(FAST if model.kind is SiftNet else Recipe(), batch_size=batch_size)
        fit, rows = Fit.of(data, model, Transform(), recipe), data.rows("all")
        training[f"`{path.stem}`"] = f"{fit.expected_frames / forecast_seconds([(1, fit)], 1):,.0f}"
        with training_state(threads=1), torch.no_grad():
            arguments = fit.build().to(first_device()), Feed(data, first_device()), rows
            seconds = min(timed(lambda *given: logits_of(*given).cpu(), *arguments)[0] for _ in range(2))
        scoring[f"`{path.stem}`"] = f"{len(rows) / seconds:,.0f}"
    return {f"Training, {length:,} samples": training, f"Scoring, {length:,}": scoring}


def main():
    wanted = chosen(__doc__, ["workflows", "strategies", "models"])
    if "workflows" in wanted.tables:
        on_input(workflows, "small")  # so that no column pays for the late imports
        print_table("Seconds", {name: on_input(workflows, name) for name in wanted.inputs})
    if "strategies" in wanted.tables:
        print_table("Seconds (fits)", {name: on_input(strategies, name) for name in wanted.inputs})
    if "models" in wanted.tables:
        with tempfile.TemporaryDirectory() as scratch:
            print_table("Frames a second", models(128, 256, scratch) | models(1024, 64, scratch))


if __name__ == "__main__":
    main()
