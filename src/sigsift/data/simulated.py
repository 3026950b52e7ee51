"""The simulated datasets, which need no download."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.random import Generator

from sigsift.card import SYMMETRIES, Card
from sigsift.data import module
from sigsift.data.module.stored import StoredDataModule, values_of
from sigsift.data.store import MAX_LENGTH, Chunk
from sigsift.errors import UserError, check_number
from sigsift.signals import ism, modulation, rml2016
from sigsift.signals.baseband import Range
from sigsift.signals.channels import CENTER_HZ, CHANNELS_HZ, SAMPLE_RATE_HZ
from sigsift.source import code_digest

_BATCH_SAMPLES = 2**16  # a batch's arrays stay in the processor's cache


@dataclass(kw_only=True, eq=False, repr=False)
class Simulated(StoredDataModule):
    """A dataset drawn from a simulator, at the SNRs in `snrs`.

    Each (class, SNR) cell has its own random stream, so a cell is the same whichever others are made.
    """

    frames_per_cell: int = 300
    frame_length: int = 128
    seed: int = 0

    default_snrs = range(-20, 20, 2)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.frames_per_cell = _whole("frames_per_cell", self.frames_per_cell, 1, 1_000_000)
        self.frame_length = _whole("frame_length", self.frame_length, 2, MAX_LENGTH)
        self.seed = _whole("seed", self.seed, 0, 2**63)

    @abstractmethod
    def simulate(self, rng: Generator, name: str, snr_db: float, count: int) -> np.ndarray:
        """Complex frames (count, frame_length) of one class."""

    def identity(self) -> object:
        code = code_digest(type(self), skip=(module.__name__,))
        return [self.options_beyond(StoredDataModule), self.wanted_snrs, code]

    def chunks(self) -> Iterator[Chunk]:
        batch = max(1, _BATCH_SAMPLES // self.frame_length)
        for name in self.class_order:
            for snr_db in self.wanted_snrs or ():
                rng = np.random.default_rng(list(f"{self.card.name} {self.seed} {name} {snr_db}".encode()))
                for done in range(0, self.frames_per_cell, batch):
                    count = min(batch, self.frames_per_cell - done)
                    frames = self.simulate(rng, name, snr_db, count)
                    planes = np.stack([frames.real, frames.imag], axis=1)
                    yield Chunk(planes, np.full(count, name), np.full(count, snr_db))


@dataclass(kw_only=True, eq=False, repr=False)
class SimModulation(Simulated):
    """RadioML's ten modulations through random channels, at true full-band SNRs."""

    samples_per_symbol: Range = modulation.Keying.samples_per_symbol
    roll_off: Range = modulation.Keying.roll_off
    clock_offset_ppm: float = modulation.Keying.clock_offset_ppm
    carrier_offset: float = modulation.Channel.carrier_offset
    echo_delay: float = modulation.Channel.echo_delay
    echo_gain: float = modulation.Channel.echo_gain

    class_order = modulation.CLASSES

    def __post_init__(self) -> None:
        super().__post_init__()
        self.samples_per_symbol = _range("samples_per_symbol", self.samples_per_symbol, 2, 64)
        self.roll_off = _range("roll_off", self.roll_off, 0.01, 1)
        self.clock_offset_ppm = _number("clock_offset_ppm", self.clock_offset_ppm, 0, 10_000)
        self.carrier_offset = _number("carrier_offset", self.carrier_offset, 0, 0.5)
        self.echo_delay = _number("echo_delay", self.echo_delay, 0, 64)
        self.echo_gain = _number("echo_gain", self.echo_gain, 0, 1)

    @property
    def card(self) -> Card:
        return Card("sim_modulation", "simulated", "full-band SNR", symmetries=SYMMETRIES)

    def simulate(self, rng: Generator, name: str, snr_db: float, count: int) -> np.ndarray:
        keying = modulation.Keying(
            self.samples_per_symbol, self.roll_off, clock_offset_ppm=self.clock_offset_ppm
        )
        channel = modulation.Channel(self.carrier_offset, self.echo_delay, self.echo_gain)
        return modulation.frames(rng, name, snr_db, count, self.frame_length, keying, channel)


@dataclass(kw_only=True, eq=False, repr=False)
class SimRml2016(Simulated):
    """RadioML 2016.10b as it was generated, with its rule for noise and its unequal class powers."""

    frames_per_cell: int = 3000

    class_order = modulation.CLASSES

    @property
    def card(self) -> Card:
        return Card(
            "sim_rml2016",
            "simulated",
            "RadioML label: full-band SNR ≈ 2 × label + 5 dB, more for PAM and QAM",
            credit="Follows the generator of DeepSig's RadioML 2016",
            # RadioML's one fading channel is a cue in itself, which mirroring or retuning would blur.
            symmetries=(),
        )

    def simulate(self, rng: Generator, name: str, snr_db: float, count: int) -> np.ndarray:
        return rml2016.frames(rng, name, snr_db, count, self.frame_length)


@dataclass(kw_only=True, eq=False, repr=False)
class SimIsm(Simulated):
    """The 15 Bluetooth, WiFi and ZigBee channels of Schmidt's set, from the standards' waveforms."""

    frames_per_cell: int = 1500
    carrier_error: float = ism.Conditions.carrier_error
    receiver_edge_mhz: Range = ism.Conditions.receiver_edge_mhz
    multipath_share: float = ism.Conditions.multipath_share
    delay_spread_ns: Range = ism.Conditions.delay_spread_ns
    preamble_share: float = ism.Conditions.preamble_share
    edge_share: float = ism.Conditions.edge_share

    class_order = tuple(CHANNELS_HZ)
    default_snrs = range(-20, 22, 2)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.carrier_error = _number("carrier_error", self.carrier_error, 0, 2)
        self.receiver_edge_mhz = _range("receiver_edge_mhz", self.receiver_edge_mhz, 4.5, 6)
        self.delay_spread_ns = _range("delay_spread_ns", self.delay_spread_ns, 1, 150)
        for share in ("multipath_share", "preamble_share", "edge_share"):
            setattr(self, share, _number(share, getattr(self, share), 0, 1))

    @property
    def card(self) -> Card:
        return Card(
            "sim_ism",
            "simulated",
            "full-band SNR, after the receiver's filter",
            domain="frequency",
            sample_rate_hz=SAMPLE_RATE_HZ,
            center_hz=CENTER_HZ,
            channels_hz={name: CHANNELS_HZ[name] for name in self.class_order},
        )

    def simulate(self, rng: Generator, name: str, snr_db: float, count: int) -> np.ndarray:
        conditions = {option.name: getattr(self, option.name) for option in fields(ism.Conditions)}
        return ism.frames(rng, name, snr_db, count, self.frame_length, ism.Conditions(**conditions))


def _checked(name: str, value: Any, low: float, high: float, whole: bool) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    check_number(f"dataset.{name}", value, least=low, most=high, whole=whole)
    return value


def _number(name: str, value: object, low: float, high: float) -> float:
    return float(_checked(name, value, low, high, whole=False))


def _whole(name: str, value: object, low: int, high: int) -> int:
    return int(_checked(name, value, low, high, whole=True))


def _range(name: str, value: object, low: float, high: float) -> Range:
    """A pair of limits. One number stands for both."""
    limits = [_number(name, limit, low, high) for limit in values_of(value)]
    if len(limits) not in (1, 2) or limits[0] > limits[-1]:
        raise UserError(f"dataset.{name} is {value!r}. Give one number, or a range as [lowest,highest].")
    return limits[0], limits[-1]
