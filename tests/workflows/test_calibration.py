import numpy as np
import pytest
from scipy import special

from sigsift.runtime.presence import Measures
from sigsift.runtime.screen import describe
from sigsift.signals import baseband, ism
from sigsift.workflows.calibration import Sample, fit_screen, fit_temperature


def planes(frames):
    return np.stack([frames.real, frames.imag], axis=1).astype("f4")


@pytest.mark.parametrize("overconfidence", [0.5, 3.0])
def test_the_temperature_undoes_a_known_error_of_confidence(overconfidence):
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(5000, 4))
    labels = (logits + rng.gumbel(size=logits.shape)).argmax(1)
    claimed = special.softmax(overconfidence * logits, axis=1)
    assert fit_temperature(claimed, labels) == pytest.approx(overconfidence, rel=0.07)


def test_a_sample_keeps_its_frames_at_any_gain(tmp_path):
    frames = (np.random.default_rng(0).normal(size=(3, 2, 16)) * [[[1e-9]], [[1e7]], [[0]]]).astype("f4")
    Sample(frames, np.arange(3), np.zeros(3)).save(tmp_path)
    np.testing.assert_allclose(Sample.load(tmp_path, frames.shape[2]).frames, frames, rtol=1e-3)


def test_the_screen_keeps_known_signals_and_refuses_a_waveform_that_it_never_saw():
    rng, names = np.random.default_rng(0), ("bluetooth_2424", "zigbee_2430")

    def simulate(count, snr_db):
        return np.concatenate([ism.frames(rng, name, snr_db, count, 128, ism.Conditions()) for name in names])

    order = rng.permutation(600)
    frames = np.concatenate([simulate(100, snr_db) for snr_db in (0, 10, 20)])
    labels, snr_db = np.tile(np.repeat([0, 1], 100), 3), np.repeat([0, 10, 20], 200)
    screen = fit_screen(Sample(planes(frames)[order], labels[order], snr_db[order]), 2)

    def believed(frames):
        return np.mean(screen.log_odds(describe(Measures.of(frames.astype("c8"))))[:, 0] > 0)

    carrier = np.exp(-0.5j * np.pi * np.arange(128))  # on the Bluetooth channel
    bpsk = np.repeat(rng.choice([-1, 1], (200, 32)), 4, axis=1)
    assert believed(simulate(100, 15)) > 0.9
    assert believed(baseband.add_noise(rng, np.tile(carrier, (200, 1)), 15)) < 0.05
    assert believed(baseband.add_noise(rng, bpsk * carrier, 15)) < 0.2
    assert believed(baseband.gaussian(rng, 200, 128)) < 0.05


@pytest.mark.parametrize(("count", "length", "level"), [(1, 2, 1), (3, 7, 0), (2, 3000, 1)])
def test_an_odd_sample_still_gives_a_screen(count, length, level):
    frames = planes(level * baseband.gaussian(np.random.default_rng(0), count, length))
    screen = fit_screen(Sample(frames, np.zeros(count, int), np.zeros(count)), 2)
    assert all(np.isfinite(values).all() for values in screen.arrays.values())
