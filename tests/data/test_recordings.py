import json

import numpy as np
import pytest

from sigsift.card import Card
from sigsift.data.recordings import Recordings
from sigsift.errors import UserError

CYCLES = {"down": -0.1, "élevé": 0.15}
RAW = {"sample_rate_hz": 2e6, "snrs": [0, 20]}


def tone(name, count):
    return np.exp(2j * np.pi * CYCLES[name] * np.arange(count)).astype("c8")


def cycles_of(data, rows):
    frames = data.read(rows)
    return np.fft.fftfreq(data.length)[np.abs(np.fft.fft(frames[:, 0] + 1j * frames[:, 1])).argmax(1)]


def assert_labelled(data, expected):
    rows = data.rows("all")
    np.testing.assert_allclose(
        cycles_of(data, rows), np.take(expected, data.labels[rows]), atol=1 / data.length
    )


@pytest.fixture
def folders(tmp_path):
    """Four recordings of each class, each 20 frames of signal and then 20 of near silence."""
    for name in CYCLES:
        (folder := tmp_path / "my captures" / name).mkdir(parents=True)
        (folder / "notes.txt").write_text("not a recording")
        (folder / "._0.cf32").write_text("macOS")
        for index in range(4):
            np.r_[tone(name, 2560), 1e-3 * tone("down", 2560).conj()].tofile(folder / f"{index}.cf32")
    return tmp_path / "my captures"


def annotated(folder, marks, count=3, rate_hz=2e6):
    for index in range(count):
        np.r_[tone("down", 2560), tone("élevé", 2560)].tofile(folder / f"{index}.sigmf-data")
        about = {"core:datatype": "cf32_le", "core:version": "1.2.0", "core:sample_rate": rate_hz}
        keys = (
            "core:sample_start",
            "core:sample_count",
            "core:label",
            "core:freq_lower_edge",
            "core:freq_upper_edge",
        )
        annotations = [dict(zip(keys, mark, strict=False)) for mark in marks]
        captures = [{"core:sample_start": 0, "core:frequency": 100e6}]
        metadata = {"global": about, "captures": captures, "annotations": annotations}
        (folder / f"{index}.sigmf-meta").write_text(json.dumps(metadata))
    return folder


def test_class_folders_become_a_set_without_their_gaps(folders):
    data = Recordings(path=folders, **RAW)
    assert (data.classes, data.snrs, len(data.rows("all"))) == (tuple(CYCLES), (0, 20), 2 * 4 * 20 * 2)
    assert (data.card.sample_rate_hz, data.card.center_hz) == (2e6, None)
    assert_labelled(data, [-0.1, 0.15])


def test_no_recording_is_in_two_parts(folders):
    data = Recordings(path=folders, **RAW)
    parts = [set(data.store.groups[data.rows(part)]) for part in ("train", "validation", "test")]
    assert all(parts)
    assert sum(map(len, parts)) == len(set.union(*parts)) == 8


@pytest.mark.parametrize("snr_db", [-6, 10])
def test_the_added_noise_has_the_stated_power(folders, snr_db):
    data = Recordings(path=folders, sample_rate_hz=2e6, snrs=[snr_db], keep=["down"])
    frames = data.read(data.rows("all"))
    level = (frames[:, 0] + 1j * frames[:, 1]) * tone("down", 128).conj()
    noise = np.var(level, axis=1, ddof=1).mean()
    assert 10 * np.log10(np.mean(np.abs(level) ** 2) / noise - 1) == pytest.approx(snr_db, abs=0.4)


def test_only_frames_inside_one_label_are_used(tmp_path):
    marks = [(10, 2550, "down"), (2432, 2688, "élevé")]  # the first frame is cut, and the twentieth has both
    data = Recordings(path=annotated(tmp_path, marks), snrs=[20])
    assert np.bincount(data.labels).tolist() == [3 * 18, 3 * 20]
    assert data.card.center_hz == 100e6
    assert_labelled(data, [-0.1, 0.15])


def test_recordings_take_the_band_and_frames_of_the_run_that_they_fine_tune(tmp_path):
    marks = [(0, 5120, "elsewhere", 100.8e6, 100.9e6), (0, 2560, "down"), (2560, 2560, "élevé")]
    card = Card("run", domain="frequency", sample_rate_hz=1e6, center_hz=100.1e6)
    data = Recordings(path=annotated(tmp_path, marks), snrs=[20]).suited_to(card, 64)
    assert (data.length, data.card.domain, data.card.center_hz, data.snrs) == (
        64,
        "frequency",
        100.1e6,
        (20,),
    )
    assert_labelled(data, [-0.3, 0.2])
    with pytest.raises(UserError, match=r"99 to 101 MHz(?s:.*)dataset\.model_center_hz"):
        Recordings(path=tmp_path).suited_to(Card("far", center_hz=2e9), 64).rows("all")


def test_one_recording_splits_only_when_it_is_cut_into_stretches(tmp_path):
    annotated(tmp_path, [(0, 2560, "down"), (2560, 2560, "élevé")], count=1)
    with pytest.raises(UserError, match="too few recordings"):
        Recordings(path=tmp_path, snrs=[0]).rows("train")
    assert len(Recordings(path=tmp_path, snrs=[0], stretches=4).rows("test")) == 10


def test_a_limit_and_a_changed_file_each_make_another_set(folders):
    data = Recordings(path=folders, **RAW)
    before = data.fingerprint
    assert len(Recordings(path=folders, frames_per_recording=5, **RAW).rows("all")) == 2 * 4 * 5 * 2
    tone("down", 3000).tofile(folders / "down" / "0.cf32")
    assert Recordings(path=folders, **RAW).fingerprint != before


def test_mistakes_name_their_fix(folders, tmp_path):
    (tmp_path / "empty").mkdir()
    for options, message in [
        ({}, r"dataset\.path="),
        ({"path": tmp_path / "empty"}, "holds no recording"),
        ({"path": folders}, r"dataset\.sample_rate_hz="),
        ({"path": folders / "down", **RAW}, "has no label"),
        ({"path": folders, "snrs": ["high"]}, r"dataset\.snrs"),
    ]:
        with pytest.raises(UserError, match=message):
            Recordings(**options).rows("train")


def test_channel_names_are_known_in_any_letter_case(folders):
    for name, channel in zip(CYCLES, ["WiFi_2427", "ZIGBEE_2425"], strict=True):
        (folders / name).rename(folders / channel)
    card = Recordings(path=folders, **RAW).card
    assert card.domain == "frequency" and card.channels_hz.keys() == {"WiFi_2427", "ZIGBEE_2425"}
