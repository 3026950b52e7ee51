"""The inputs that the benchmarks share, and the table that they print."""

import argparse

import numpy as np

from sigsift.data.simulated import SimIsm, SimModulation


def simulated(*simulators):
    chunks = [chunk for simulator in simulators for chunk in simulator.chunks()]
    return [
        np.concatenate([getattr(chunk, name) for chunk in chunks]) for name in ("frames", "labels", "snr_db")
    ]


def many_classes():
    options = {"frames_per_cell": 200, "snrs": [-10, 0, 10]}
    columns = simulated(SimModulation(**options), SimIsm(**options))
    return [column[columns[1] != "zigbee_2430"] for column in columns]


def unbalanced():
    """Each cell keeps from 20 to 1,200 frames, evenly on a logarithmic scale."""
    columns = simulated(SimModulation(frames_per_cell=1200))
    _, cell = np.unique(np.rec.fromarrays(columns[1:]), return_inverse=True)
    sizes = np.random.default_rng(0).permutation(np.geomspace(20, 1200, cell.max() + 1)).astype(int)
    rows = np.concatenate([np.flatnonzero(cell == index)[:size] for index, size in enumerate(sizes)])
    return [column[rows] for column in columns]


# Unless its name says otherwise, each has 10 classes, 20 SNRs and 128 samples.
INPUTS = {
    "small": lambda: simulated(SimModulation(frames_per_cell=30)),
    "usual": lambda: simulated(SimModulation(frames_per_cell=300)),
    "large": lambda: simulated(SimModulation(frames_per_cell=3000)),
    "long": lambda: simulated(SimModulation(frames_per_cell=30, frame_length=1024)),
    "24x3": many_classes,
    "unbalanced": unbalanced,
}


def write_input(name, folder):
    """Write the frames as a user's `frames.npz`, and end to end as the recording `capture.cf32`."""
    frames, labels, snr_db = INPUTS[name]()
    np.savez(folder / "frames.npz", X=frames, y=labels, snr=snr_db)
    frames.transpose(0, 2, 1).astype(np.float32).tofile(folder / "capture.cf32")
    return len(frames), frames.shape[2]


def chosen(description, tables):
    """The tables and inputs that the command line names, or else all."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--tables", nargs="+", choices=tables, default=list(tables))
    parser.add_argument("--inputs", nargs="+", choices=INPUTS, default=list(INPUTS))
    return parser.parse_args()


def print_table(title, columns):
    """`columns` maps each heading to its cells by row."""
    print(f"\n| {title} | {' | '.join(columns)} |\n{'|---' * (len(columns) + 1)}|")
    for row in dict.fromkeys(row for cells in columns.values() for row in cells):
        print(f"| {row} | {' | '.join(cells.get(row, '') for cells in columns.values())} |", flush=True)
