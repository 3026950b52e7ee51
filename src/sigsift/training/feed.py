"""Frames on their way from the store to the device."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from sigsift.data.module import FrameDataModule

CHUNK_BYTES = 2**26
BLOCK_BYTES = 2**16  # neighbouring frames that are read together when a set spans several chunks
FIRST_BATCHES = 8  # reads start small and double, since a fine-tune may end after a few steps
RESIDENT_SHARE = 0.3  # of a GPU's free memory


class Feed:
    """Reads a dataset's frames a chunk at a time. On a GPU with room for them, they are copied there once."""

    def __init__(self, dataset: FrameDataModule, device: torch.device) -> None:
        self.dataset, self.device = dataset, device
        self.frame_bytes = 8 * dataset.length
        self.resident: Tensor | None = None
        self.rows = dataset.rows("all")
        if len(self.rows) * self.frame_bytes < self._room():
            resident = torch.empty(len(self.rows), 2, dataset.length, device=device)
            for place, frames in zip(resident.split(self.chunk_frames), self.chunks(self.rows), strict=True):
                place.copy_(frames)
            self.resident = resident

    def _room(self) -> float:
        return RESIDENT_SHARE * torch.cuda.mem_get_info(self.device)[0] if self.device.type == "cuda" else 0

    @property
    def chunk_frames(self) -> int:
        return max(1, CHUNK_BYTES // self.frame_bytes)

    def to_device(self, values: np.ndarray) -> Tensor:
        return torch.from_numpy(values).to(self.device, non_blocking=True)

    def take(self, rows: np.ndarray) -> Tensor:
        if self.resident is None:
            return self.to_device(self.dataset.read(rows))
        return self.resident[self.to_device(np.searchsorted(self.rows, rows))]

    def chunks(self, rows: np.ndarray) -> Iterator[Tensor]:
        for start in range(0, len(rows), self.chunk_frames):
            yield self.take(rows[start : start + self.chunk_frames])

    def epoch(
        self, rows: np.ndarray, labels: np.ndarray, batch_size: int, seed: int, skip: int = 0
    ) -> Iterator[tuple[Tensor, Tensor]]:
        """One shuffled pass in full batches, less the first `skip`. The last batch wraps around."""
        order = self._shuffle(rows, np.random.default_rng(seed))
        order = np.resize(order, -(-len(rows) // batch_size) * batch_size)
        order, batches = order[skip * batch_size :], FIRST_BATCHES
        while len(order):
            batches = max(1, min(batches, self.chunk_frames // batch_size))
            chunk, order = np.split(order, [batches * batch_size])
            frames, answers = self.take(chunk), self.to_device(labels[chunk])
            yield from zip(frames.split(batch_size), answers.split(batch_size), strict=True)
            batches *= 2

    def _shuffle(self, rows: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Deal blocks of neighbours into chunks, then shuffle each chunk, so that a disk seeks little."""
        if len(rows) <= self.chunk_frames:
            return random.permutation(rows)
        blocks = np.arange(len(rows)) // max(1, BLOCK_BYTES // self.frame_bytes)
        dealt = rows[np.argsort(random.permutation(blocks[-1] + 1)[blocks], kind="stable")]
        chunks = np.array_split(dealt, -(-len(rows) // self.chunk_frames))
        return np.concatenate([random.permutation(chunk) for chunk in chunks])
