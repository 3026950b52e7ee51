"""The pack: several fits trained at once on one device, as one LightningModule."""

import gc
import itertools
import math
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import pytorch_lightning as pl
import torch

from sigsift.files import digest
from sigsift.models.classifier import Classifier
from sigsift.training.capture import CapturedSlot
from sigsift.training.devices import Device
from sigsift.training.feed import Feed
from sigsift.training.fit import Fit
from sigsift.training.manifest import Manifest
from sigsift.training.member import Member
from sigsift.training.scoring import record_of
from sigsift.training.slot import Slot

MAX_SLOTS = 24
STEPS_PER_TURN = {"cpu": 8, "cuda": 64}  # a Lightning step costs as much as a captured one, so it spans many
COMPILE_FRAMES = 30_000_000  # below this much work on a device, compiling costs more than it saves


class Bench:
    """What a process keeps on its device from round to round: the frames, and the captured slots."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self.feeds: dict[str, Feed] = {}
        self.idle: list[tuple[str, Slot]] = []

    def feed(self, fit: Fit) -> Feed:
        dataset = fit.data.dataset
        if dataset.fingerprint not in self.feeds:
            self.feeds = {dataset.fingerprint: Feed(dataset, self.device.torch)}
            self.wait()
        return self.feeds[dataset.fingerprint]

    def take_slot(self, fit: Fit, model: Classifier, compiled: bool) -> Slot:
        """An idle slot of the fit's shape, or else a new one around `model`."""
        for entry in self.idle:
            if entry[0] == _shape(fit):
                self.idle.remove(entry)
                return entry[1]
        del self.idle[:1]  # a slot of another shape makes way
        if self.device.torch.type == "cuda":
            gc.collect()  # so that no old graph is destroyed in the middle of a capture
            return CapturedSlot(model, fit.batch_size, self.device.torch, compiled=compiled)
        return Slot(model, fit.batch_size, self.device.torch)

    def give_back(self, fit: Fit, slot: Slot) -> None:
        self.idle.append((_shape(fit), slot))

    def has_room(self) -> bool:
        """Whether a GPU has memory for one more slot and for validating."""
        if self.idle or self.device.torch.type != "cuda":
            return True
        free, total = torch.cuda.mem_get_info(self.device.torch)
        return free > total / 4

    def wait(self) -> None:
        if self.device.torch.type == "cuda":
            torch.cuda.synchronize(self.device.torch)


class Pack(pl.LightningModule):
    """Claims a manifest's fits as slots come free, until none is left."""

    def __init__(self, manifest: Manifest, bench: Bench, slots: int | None = None) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.manifest, self.bench = manifest, bench
        share = math.ceil(len(manifest.fits) / manifest.workers)  # so that every device gets work
        self.slots = slots or (min(share, MAX_SLOTS) if bench.device.torch.type == "cuda" else 1)
        self.compiled = sum(fit.expected_frames for fit in manifest.fits) / manifest.workers > COMPILE_FRAMES
        self.claims, self.deferred = manifest.claims(), deque[Fit]()
        self.members: list[Member] = []

    def configure_optimizers(self) -> None:
        """Each slot has its own."""

    def train_dataloader(self) -> Iterator[int]:
        """Each member has its own frames."""
        return itertools.count()

    def training_step(self, _turn: int) -> None:
        started = time.perf_counter()
        self._admit()
        if not (self.members and self.manifest.wanted):
            self.trainer.should_stop = True
            return
        # Taking the members' steps in turn keeps every stream busy. The host waits once, at the end.
        deque(itertools.zip_longest(*map(self._advance, list(self.members))), maxlen=0)
        self.bench.wait()
        seconds, company = time.perf_counter() - started, len(self.members) * self.manifest.workers
        for member in list(self.members):
            with self._alone(member):
                member.review(seconds, company)
                self._report(member)

    def _admit(self) -> None:
        while len(self.members) < self.slots and (not self.members or self.bench.has_room()):
            fit = self.deferred.popleft() if self.deferred else next(self.claims, None)
            if fit is None:
                return
            try:
                start = self.manifest.cache.starting_model(fit)
                feed, slot = self.bench.feed(fit), self.bench.take_slot(fit, start, self.compiled)
                self.members.append(Member(fit, start, slot, feed, self.manifest.cache.checkpoint(fit)))
            except Exception as error:
                self._drop(fit, error)

    def _advance(self, member: Member) -> Iterator[None]:
        with self._alone(member):
            yield from member.advance(STEPS_PER_TURN[self.bench.device.torch.type])

    def _report(self, member: Member) -> None:
        fit, schedule, device = member.fit, member.schedule, self.bench.device
        expected = schedule.step if schedule.done else schedule.expected_steps
        self.manifest.report(fit, schedule.step * fit.batch_size, expected * fit.batch_size)
        if schedule.done:
            with member.slot.active():
                started = time.perf_counter()
                record = record_of(
                    *(fit, member.slot.model, member.feed, schedule),
                    seconds=member.seconds,
                    wall_seconds=member.wall_seconds,
                    device=device.name,
                    hardware=device.hardware,
                )
                scoring = (time.perf_counter() - started) / self.manifest.workers
                record = replace(record, wall_seconds=record.wall_seconds + scoring)
                self.manifest.cache.put(fit, record, member.best)
            self._dismiss(member)
            self.bench.give_back(fit, member.slot)
            self.manifest.release(fit)

    @contextmanager
    def _alone(self, member: Member) -> Iterator[None]:
        """Keep a member's failure from its pack-mates."""
        try:
            yield
        except Exception as error:
            self._dismiss(member)
            self._drop(member.fit, error)

    def _dismiss(self, member: Member) -> None:
        self.members.remove(member)
        member.batches.close()  # it refers back to the member, whose frames would wait for the collector

    def _drop(self, fit: Fit, error: Exception) -> None:
        """Fail a fit, unless it ran out of memory in company: then it waits its turn in a smaller pack."""
        if isinstance(error, torch.OutOfMemoryError) and (self.members or self.bench.idle):
            self.slots = max(1, len(self.members))
            self.bench.idle.clear()
            self.deferred.append(fit)
        else:
            self.manifest.fail(fit, error)


def _shape(fit: Fit) -> str:
    """Fits of one shape can take over each other's slots."""
    captured = replace(fit.recipe, learning_rate=1, steps=1, max_epochs=1, anneal=False)
    task = replace(fit.task, recipe=captured)
    return digest([fit.model.to_json(), fit.model.code, task.to_json(), fit.batch_size])
