"""Speed, accuracy and memory of `sigsift predict`, with a run that was trained on sim_ism.

python benchmarks/prediction.py run=outputs/ism               # needs 2 GB of disk
python benchmarks/prediction.py run=outputs/ism gigabytes=0.2

Each row runs the whole command, spectrogram included, on simulated bursts at 20 dB SNR. A live 10 MS/s
stream is 78,125 frames a second. Start-up is the same command on a file of one burst.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from commands import measure
from scipy import signal

import sigsift
from sigsift.signals import baseband, ism
from sigsift.signals.channels import CENTER_HZ, CHANNELS_HZ

LENGTH, BURST = 128, 4000


def scene(period):
    """A burst every `period` samples, of each channel in turn, in noise. Also each sample's label."""
    rng, conditions = np.random.default_rng(2), ism.Conditions(edge_share=0)
    bursts = np.stack([ism.frames(rng, name, 100, 8, BURST, conditions) for name in CHANNELS_HZ], axis=1)
    clean = np.pad(bursts.reshape(-1, BURST), ((0, 0), (0, period - BURST)))
    truth = np.where(np.arange(period) < BURST, np.tile(np.arange(len(CHANNELS_HZ)), 8)[:, None], -1)
    return clean.ravel() + 0.1 * baseband.gaussian(rng, 1, clean.size)[0], truth.ravel()


def command(folder, bundle, samples, repeats, *options):
    """Wall seconds, CPU seconds and peak bytes of predicting on some samples, repeated."""
    capture, data = folder / "capture.cf32", samples.astype(np.complex64).tobytes()
    with capture.open("wb") as file:
        file.writelines([data] * repeats)
    arguments = [
        f"run={bundle}",
        f"input={capture}",
        f"center_hz={CENTER_HZ}",
        f"out={folder / 'out'}",
        *options,
    ]
    return np.array(measure(["predict", *arguments], folder))


def accuracy(folder, truth, oversampling):
    """The shares of the bursts' samples with the right channel, and of the rest with any channel."""
    index = {name: number for number, name in enumerate(CHANNELS_HZ)}
    found = np.full(len(truth), -1)
    with (folder / "out" / "events.jsonl").open() as lines:
        for event in map(json.loads, lines):
            start, stop = event["sample_start"], event["sample_start"] + event["sample_count"]
            found[start // oversampling : stop // oversampling] = index.get(event["label"], -1)
    idle = f"{np.mean(found[truth < 0] >= 0):.1%}" if (truth < 0).any() else "none idle"
    return f"{np.mean((found == truth)[truth >= 0]):.1%} | {idle}"


def main():
    options = dict(argument.split("=", 1) for argument in sys.argv[1:] if "=" in argument)
    if "run" not in options:
        sys.exit(__doc__)
    bundle = sigsift.load(options["run"], options.get("cache")).bundle.folder.absolute()
    large = float(options.get("gigabytes", 2)) * 1e9
    sparse, dense = scene(10 * BURST), scene(BURST)
    rows = [
        ("10% occupancy", sparse, 1, large, []),
        ("10% occupancy, from 20 MS/s", sparse, 2, large / 2, []),
        ("100% occupancy", dense, 1, large / 4, []),
        ("100% occupancy, reject=false", dense, 1, large / 4, ["reject=false"]),
    ]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        start_up = command(folder, bundle, dense[0][:BURST], 1, "sample_rate_hz=10e6")
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        print(f"{cores} cores. Start-up: {start_up[0]:.1f} s, {start_up[2] / 1e6:.0f} MB.\n")
        print(
            "| Stream | File, GB | Whole command, s | Frames a second, after start-up | CPU µs a frame "
            "| MB beyond start-up | Bursts right | Idle time given a class |\n" + "|---" * 8 + "|"
        )
        for name, (samples, truth), oversampling, size, more in rows:
            samples = signal.resample_poly(samples, oversampling, 1)
            repeats = int(np.ceil(size / 8 / len(samples)))
            whole = command(folder, bundle, samples, repeats, f"sample_rate_hz={oversampling * 10e6}", *more)
            (wall, cpu, memory), frames = whole - start_up, repeats * len(truth) / LENGTH
            print(
                f"| {name} | {repeats * len(samples) * 8 / 1e9:.2f} | {whole[0]:.1f} | {frames / wall:,.0f} "
                f"| {cpu / frames * 1e6:.1f} | {memory / 1e6:.0f} | {accuracy(folder, truth, oversampling)} |"
            )


if __name__ == "__main__":
    main()
