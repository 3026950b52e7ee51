"""The hardware that a process may train on."""

import ctypes
import platform
from dataclasses import dataclass

import joblib
import psutil
import torch

MAX_THREADS = 8  # these models' batches are too small to feed more
WORKER_BYTES = 2 * 2**30


@dataclass(frozen=True)
class Device:
    name: str
    """Tells a GPU from every other, on any machine."""
    torch: torch.device

    @property
    def hardware(self) -> str:
        if self.torch.type == "cuda":
            return torch.cuda.get_device_name(self.torch)
        return f"{platform.machine()} CPU, {cores()} core{'s' * (cores() > 1)}"


CPU = Device("cpu", torch.device("cpu"))


def gpus() -> list[Device]:
    return [
        Device(f"gpu-{torch.cuda.get_device_properties(index).uuid}", torch.device("cuda", index))
        for index in range(torch.cuda.device_count())
    ]


def first_device() -> torch.device:
    return torch.device("cuda", 0) if torch.cuda.is_available() else CPU.torch


def cores() -> int:
    """The cores that this process may use, container and scheduler limits counted."""
    return int(joblib.cpu_count())


def default_threads() -> int:
    return min(cores(), MAX_THREADS)


def worker_count(threads: int) -> int:
    """One worker for each GPU, or as many as the cores and the memory carry."""
    return len(gpus()) or max(1, min(cores() // threads, psutil.virtual_memory().available // WORKER_BYTES))


def keep_freed_memory() -> None:
    """Stop glibc from handing a step's activations back to the system, only to fault them in again."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        ctypes.CDLL(None).mallopt(trim_threshold, 2**31 - 1)
        ctypes.CDLL(None).mallopt(mmap_threshold, 2**29)
