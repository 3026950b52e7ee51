"""Wall time and peak memory of whole commands, start-up included.

python benchmarks/commands.py
python benchmarks/commands.py --tables inputs --inputs small long

Unless a row says otherwise, every fit is one epoch of siftnet_tiny, so that what surrounds training shows.
"""

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from inputs import chosen, print_table, write_input

FRAMES = "dataset=frames dataset.path=frames.npz"
TRAIN = f"train {FRAMES} model=siftnet_tiny recipe.max_epochs=1"
PREDICT = "predict input=capture.cf32 sample_rate_hz=1e6"
ON_INPUTS = {
    "`inspect`, with conversion": f"inspect {FRAMES}",
    "`train`": f"{TRAIN} out=one",
    "`train` again, finished": f"{TRAIN} out=one",
    "`train`, all cached": f"{TRAIN} out=again",
    "`train`, a bank (`single_snr`)": f"{TRAIN} strategy=single_snr out=bank",
    "`evaluate`": f"evaluate run=one {FRAMES}",
    "`evaluate`, a bank": f"evaluate run=bank {FRAMES}",
    "`export`": "export run=one out=bundle",
    "`export`, a bank": "export run=bank out=bank_bundle",
    "`predict`": f"{PREDICT} run=bundle",
    "`predict`, a bank": f"{PREDICT} run=bank_bundle",
}
SWEEP = "train -m model=siftnet_tiny recipe.max_epochs=1 dataset.frames_per_cell=30"
SEEDS = "train -m recipe.steps=500 dataset.frames_per_cell=100"
OTHERS = {
    "`train --help`": "train --help",
    "A mistake: an unknown name": "train model=nothing",
    "A mistake: a path": "train dataset=frames dataset.path=nothing.npz",
    "A mistake: a recipe's value": "train recipe.batch_size=0",
    "A mistake: a strategy's value": "train strategy=bagging strategy.members=0",
    "`train -m`, 2 runs": f"{SWEEP} recipe.weight_decay=0.1,0.2 out=two",
    "`train -m`, 20 runs": f"{SWEEP} recipe.weight_decay=range(0,1,0.05) seed=1 out=twenty",
    "`train -m`, 4 seeds of `siftnet`, 500 steps each": f"{SEEDS} seed=0,1,2,3",
    "The same with `hydra.sweeper.threads=1`": f"{SEEDS} seed=4,5,6,7 hydra.sweeper.threads=1",
    "`report`, 2 runs": "report runs=two",
    "`report`, 20 runs": "report runs=twenty",
    "`train experiment=ci_bands size=tiny`": "train experiment=ci_bands size=tiny",
    "`train`, with every default": "train",
}
# A child's peak memory starts from its parent's, so a small process in between starts the command.
MEASURED = """import resource, subprocess, sys, time
started = time.perf_counter()
status = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, peak)
sys.exit(status)"""


def measure(arguments, folder, status=0):
    """Wall seconds, CPU seconds and the largest process's peak bytes. The cache is in `folder`."""
    command = [sys.executable, "-c", MEASURED, sys.executable, "-m", "sigsift", *arguments]
    environment = os.environ | {"SIGSIFT_CACHE": str(folder / "cache")}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode != status:
        sys.exit(f"sigsift {shlex.join(arguments)} ended with {done.returncode}:\n{done.stderr}")
    return list(map(float, done.stdout.split()))


def column(rows, name=None):
    cells = {}
    with tempfile.TemporaryDirectory() as scratch:
        if name:
            cells["Frames × samples"] = "{:,} × {:,}".format(*write_input(name, Path(scratch)))
        for row, arguments in rows.items():
            seconds, _, peak = measure(shlex.split(arguments), Path(scratch), status=int("mistake" in row))
            cells[row] = f"{seconds:.1f} ({peak / 1e9:.1f})"
            print(name or "", row, cells[row], file=sys.stderr)
    return cells


def main():
    wanted = chosen(__doc__, ["inputs", "others"])
    if "inputs" in wanted.tables:
        print_table("Seconds (GB)", {name: column(ON_INPUTS, name) for name in wanted.inputs})
    if "others" in wanted.tables:
        print_table("Command", {"Seconds (GB)": column(OTHERS)})


if __name__ == "__main__":
    main()
