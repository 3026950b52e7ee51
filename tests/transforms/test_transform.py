import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from sigsift.card import Card
from sigsift.errors import UserError
from sigsift.signals.channels import CENTER_HZ, CHANNELS_HZ, SAMPLE_RATE_HZ
from sigsift.transforms.augment import augment, roll
from sigsift.transforms.stages import Fitted, KeepLargest, Pca, Polar, Spectrum, Standardise, UnitPower
from sigsift.transforms.transform import Transform

ISM = Card(
    "ism", domain="frequency", sample_rate_hz=SAMPLE_RATE_HZ, center_hz=CENTER_HZ, channels_hz=CHANNELS_HZ
)
MODULATION = Card("modulation")


def noise(count, length):
    return torch.randn(count, 2, length, generator=torch.Generator().manual_seed(0))


def as_complex(frames):
    return frames[:, 0].numpy() + 1j * frames[:, 1].numpy()


def fitted(transform, card, frames):
    for stage in transform.build(card, frames.shape[2]):
        if isinstance(stage, Fitted):
            stage.fit(frames)
        frames = stage(frames)
    return frames


@pytest.mark.parametrize("gain", [1e-25, 1e-6, 1e25])
def test_unit_power_at_any_gain(gain):
    assert abs(as_complex(UnitPower()(noise(4, 64) * gain))) ** 2 @ np.ones(64) == pytest.approx(64, rel=1e-5)


@pytest.mark.parametrize("length", [128, 33, 257, 65536])
def test_spectrum_is_the_shifted_dft(length):
    frames = noise(3, length)
    expected = np.fft.fftshift(np.fft.fft(as_complex(frames), norm="ortho"), 1)
    np.testing.assert_allclose(as_complex(Spectrum(length)(frames)), expected, atol=1e-5)
    back = Spectrum(length, inverse=True)(Spectrum(length)(frames))
    torch.testing.assert_close(back, frames, atol=1e-5, rtol=0)


def test_polar():
    frames = noise(3, 8)
    amplitude, phase = Polar()(frames).unbind(1)
    np.testing.assert_allclose(amplitude.numpy() * np.exp(1j * phase.numpy()), as_complex(frames), atol=1e-5)


@pytest.mark.parametrize(
    ("band", "first", "last"), [([2422, 2424], 7, 32), ([2424, 2426], 32, 57), ([2429, 2431], 96, 121)]
)
def test_band_bins(band, first, last):
    assert Transform(bands_mhz=[band]).bins(ISM, 128).tolist() == list(range(first, last + 1))


@pytest.mark.parametrize(
    ("bands", "numbers"),
    [
        ([[2429, 2431]], [8, 9, 10, 11, 12, 13, 15]),
        ([[2422, 2424], [2429, 2431]], [1, 2, 3, 8, 9, 10, 11, 12, 13, 15]),
    ],
)
def test_observable_classes_are_the_papers(bands, numbers):
    names = list(CHANNELS_HZ)
    assert Transform(bands_mhz=bands).observable(ISM, names) == [names[number - 1] for number in numbers]


def test_subsampling_keeps_the_right_positions():
    ramp = torch.arange(12.0).expand(2, 2, 12)
    assert fitted(Transform(normalize=False, uniform=4), MODULATION, ramp)[0, 0].tolist() == [0, 4, 8]
    assert fitted(Transform(normalize=False, uniform=2.5), MODULATION, ramp)[0, 0].tolist() == [
        0,
        2,
        5,
        7,
        10,
    ]
    first, second = fitted(Transform(normalize=False, random=2), MODULATION, ramp)[:, 0].tolist()
    assert first == second == sorted(set(first)) and len(first) == 6
    frames = torch.tensor([[[1.0, -5, 0, 2], [0, 0, 9, 0]]])
    assert KeepLargest(2)(frames).tolist() == [[[-5, 0], [0, 9]]]


def test_pca_scores_have_the_leading_variances():
    frames = noise(4000, 4) * torch.tensor([[1, 5, 1, 1], [3, 1, 1, 1]]) + 7
    stage = Pca(4, 1)
    stage.fit(frames)
    assert stage(frames).std(0).flatten().tolist() == pytest.approx([5, 3], rel=0.05)
    assert stage(frames).mean().abs() < 1e-4


def test_each_dataset_has_its_own_default():
    def stages(transform, card):
        return [type(stage) for stage in transform.build(card, 128)]

    assert stages(Transform(), MODULATION) == [UnitPower]
    assert stages(Transform(), ISM) == [UnitPower, Spectrum, Standardise]
    assert stages(Transform(pca=4), MODULATION) == [UnitPower, Pca]
    assert stages(Transform(pca=4), ISM) == [UnitPower, Spectrum, Polar, Standardise, Pca]


factors = st.none() | st.floats(1, 200)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(16, 80), st.booleans(), st.booleans(), factors, factors, factors, factors)
def test_any_combination_is_finite_and_ignores_gain(length, bands, polar, uniform, random, magnitude, pca):
    bands = [[2423, 2430]] if bands else []
    transform = Transform(True, None, bands, uniform, random, magnitude, polar, pca)
    frames = noise(200, length)
    selected = fitted(transform, ISM, frames)
    assert selected.shape[:2] == (200, 2) and 1 <= selected.shape[2] <= length and selected.isfinite().all()
    torch.testing.assert_close(fitted(transform, ISM, frames * 2**-20), selected)


@pytest.mark.parametrize(
    ("options", "card", "message"),
    [
        ({"bands_mhz": [[2422, 2424]]}, MODULATION, "no centre frequency"),
        ({"bands_mhz": [[100, 102]]}, ISM, "holds no bin"),
        ({"bands_mhz": [2422, 2424]}, ISM, "rising pairs"),
        ({"pca": 0.25}, ISM, "transform.pca"),
    ],
)
def test_mistakes_are_named(options, card, message):
    with pytest.raises(UserError, match=message):
        Transform(**options).build(card, 128)


@pytest.mark.parametrize("symmetries", [(), ("conjugate",), ("reverse",)])
def test_only_the_cards_symmetries_move_a_tone(symmetries):
    torch.manual_seed(0)
    angle = 2 * torch.pi * 4 * torch.arange(32) / 32
    changed = as_complex(augment(torch.stack([angle.cos(), angle.sin()]).expand(200, 2, 32), symmetries))
    assert set(abs(np.fft.fft(changed)).argmax(1)) == ({4, 28} if symmetries else {4})
    np.testing.assert_allclose(abs(changed), 1, atol=1e-5)
    assert abs(changed[:, 0].mean()) < 0.2


def test_rolling_moves_each_frame_by_its_own_amount_and_keeps_its_power_spectrum():
    frames = noise(1, 32).expand(100, 2, 32)
    rolled = as_complex(roll(frames))
    assert len(set(rolled[:, 0])) > 16
    np.testing.assert_allclose(abs(np.fft.fft(rolled)), abs(np.fft.fft(as_complex(frames))), atol=1e-4)


def test_retuning_moves_the_carrier_of_a_few_frames_and_keeps_every_envelope():
    torch.manual_seed(0)
    changed = as_complex(augment(torch.ones(2000, 2, 64), ["retune"]))
    assert (abs(np.diff(changed)).max(1) > 1e-5).mean() == pytest.approx(0.15, abs=0.03)
    np.testing.assert_allclose(abs(changed), 2**0.5, atol=1e-5)
