import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

CLUSTER = Path(__file__).with_name("one_node_slurm.sh")
SEARCH = ["strategy=boosting", "strategy.targets=[-10,0]", "logger=none"]

needs_slurm = pytest.mark.skipif(
    not (all(map(shutil.which, ["slurmctld", "slurmd", "munged", "ip"])) and os.geteuid() == 0),
    reason="needs Slurm, munge and iproute2, as root",
)


def command(small, *more):
    return [sys.executable, "-m", "sigsift", "train", *small, *SEARCH, "out=out", "cache=cache", *more]


def essence(result):
    sets = {snr: result["members"][key]["snrs"] for snr, [key] in result["router"].items()}
    return sets, result["candidates"], result["accuracy_by_snr"], result["comparisons"]


@pytest.fixture(scope="module")
def in_one_process(small, results_in, tmp_path_factory):
    folder = tmp_path_factory.mktemp("search")
    subprocess.run(command(small, "-m", "hydra/launcher=basic"), cwd=folder, check=True)
    return essence(results_in(folder / "out")[0])


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def alive(processes):
    return [each for each in processes if each.is_running() and each.status() != psutil.STATUS_ZOMBIE]


def midway(arguments, folder):
    """Start a search, and return its process and descendants once two fits have finished."""
    # Tests started in the background inherit an ignored SIGINT, but a handler resets to the default on exec.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    process = psutil.Popen(arguments, cwd=folder, start_new_session=True, stderr=subprocess.PIPE, text=True)
    signal.signal(signal.SIGINT, inherited)
    wait_for(lambda: len(list(folder.glob("cache/fits/*/record.json"))) >= 2)
    return process, process.children(recursive=True)


@pytest.mark.skipif(os.cpu_count() < 2, reason="needs two workers")
@pytest.mark.parametrize(
    ("launcher", "blow"), [("-m", signal.SIGKILL), ("-m", signal.SIGINT), ("seed=0", signal.SIGTERM)]
)
def test_an_interrupted_search_leaves_no_worker_and_carries_on(
    small, in_one_process, results_in, tmp_path, launcher, blow
):
    process, workers = midway(command(small, launcher), tmp_path)
    (os.killpg if blow == signal.SIGINT else os.kill)(process.pid, blow)  # Ctrl-C reaches the whole group
    _, errors = process.communicate(timeout=60)
    assert process.returncode and workers and "Traceback" not in errors
    wait_for(lambda: not alive(workers), seconds=20)
    subprocess.run(command(small, launcher), cwd=tmp_path, check=True)
    [result] = results_in(tmp_path / "out")
    assert essence(result) == in_one_process and result["fits"]["cached"] >= 2


def test_a_search_on_joblib_outlives_a_killed_worker(small, in_one_process, results_in, tmp_path):
    process, children = midway(command(small, "-m", "hydra.launcher.n_jobs=2"), tmp_path)
    workers = [child for child in children if "popen_loky" in " ".join(child.cmdline())]
    assert len(workers) == 2
    workers[0].kill()
    _, errors = process.communicate(timeout=300)
    assert process.returncode == 0, errors
    assert essence(results_in(tmp_path / "out")[0]) == in_one_process


@needs_slurm
def test_a_search_on_slurm_is_cancelled_with_its_driver_and_carries_on(
    small, in_one_process, results_in, tmp_path
):
    script = """
        "$@" & driver=$!
        until [ -n "$(squeue --noheader)" ]; do sleep 0.1; done
        kill $driver; wait $driver
        [ -z "$(squeue --noheader --states=PENDING,RUNNING)" ] && "$@"
    """
    search = command(small, "-m", "hydra/launcher=submitit_slurm", "hydra.sweeper.jobs=2")
    subprocess.run(
        ["bash", CLUSTER, "bash", "-c", script, "-", *search], cwd=tmp_path, check=True, timeout=600
    )
    assert essence(results_in(tmp_path / "out")[0]) == in_one_process


def test_a_sweep_summarises_its_runs_and_fails_if_one_does(sigsift, small, results_in, tmp_path):
    done = sigsift("train", "-m", *small, "recipe.learning_rate=1e-3,1e6", "seed=0,1", "out=sweep")
    assert done.returncode == 1 and "diverged" in done.stderr and "2 of 4 runs failed" in done.stderr
    results = results_in(tmp_path / "sweep")
    assert [result["seed"] for result in results] == [0, 1] and results[0]["name"] == results[1]["name"]
    assert "±" in done.stdout and {path.suffix for path in tmp_path.glob("sweep/summary.*")} == {
        ".csv",
        ".png",
    }
    assert len(list(tmp_path.glob("sweep/*/wandb/offline-run-*"))) == 2


@pytest.mark.parametrize("threads", [1, 3])
def test_a_sweeps_all_snr_fits_take_the_threads_that_it_names(sigsift, tmp_path, threads):
    (tmp_path / "spy.py").write_text(
        "import pathlib, torch\n"
        "from sigsift.models.resnet import McResNet\n"
        "class Spy(McResNet):\n"
        "    def loss(self, *batch):\n"
        "        pathlib.Path(f'threads{torch.get_num_threads()}').touch()\n"
        "        return super().loss(*batch)\n"
    )
    wide = ["dataset.frames_per_cell=200", "dataset.snrs=[0]", "recipe.steps=1", "logger=none", "cache=cache"]
    spied = ["model=mc_resnet", "model._target_=spy.Spy", f"hydra.sweeper.threads={threads}"]
    done = sigsift("train", "-m", *wide, *spied, env=os.environ | {"PYTHONPATH": str(tmp_path)})
    assert done.returncode == 0, done.stderr
    assert [path.name for path in tmp_path.glob("threads*")] == [f"threads{threads}"]
