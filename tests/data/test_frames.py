import io
import zipfile

import h5py
import numpy as np
import pytest

from sigsift.data.frames import UserFrames
from sigsift.data.splits import PARTS
from sigsift.errors import UserError
from sigsift.signals.channels import CHANNELS_HZ

NAMES = ["BPSK", "QAM16", "QAM128"]
INDEX = np.repeat([0, 1, 2], 80)

SAME = {
    "time first": lambda X, y, snr: {"X": X.transpose(0, 2, 1)},
    "complex": lambda X, y, snr: {"X": X[:, 0] + 1j * X[:, 1].astype(float)},
    "a channel axis": lambda X, y, snr: {"X": X[..., None]},
    "fortran order": lambda X, y, snr: {"X": np.asfortranarray(X)},
    "int8": lambda X, y, snr: {"X": X.astype(np.int8)},
    "big-endian int16": lambda X, y, snr: {"X": X.astype(">i2")},
    "big-endian complex": lambda X, y, snr: {"X": (X[:, 0] + 1j * X[:, 1]).astype(">c8")},
    "float64": lambda X, y, snr: {"X": X.astype(np.float64)},
    "offset uint8": lambda X, y, snr: {"X": (X + 128).astype(np.uint8)},
    "float16": lambda X, y, snr: {"X": X.astype(np.float16)},
    "big-endian": lambda X, y, snr: {"X": X.astype(">f8")},
    "bytes": lambda X, y, snr: {"y": y.astype("S")},
    "objects": lambda X, y, snr: {"y": y.astype(object)},
    "lower case": lambda X, y, snr: {"y": np.char.lower(y)},
    "mixed case": lambda X, y, snr: {"y": np.where(np.arange(240) % 2, y, np.char.title(y))},
    "padded column": lambda X, y, snr: {"y": np.char.add(y, " ")[:, None]},
    "float column": lambda X, y, snr: {"snr": snr[:, None].astype(np.float32)},
    "float16 row": lambda X, y, snr: {"snr": snr[None].astype(np.float16)},
    "other cell order": lambda X, y, snr: {
        name: np.roll(array, 40, axis=0) for name, array in (("X", X), ("y", y), ("snr", snr))
    },
}


@pytest.mark.parametrize("form", SAME)
def test_a_file_is_the_same_however_it_was_saved(arrays, npz, form):
    clean, other = UserFrames(path=npz(**arrays)), UserFrames(path=npz(**arrays | SAME[form](**arrays)))
    assert other.fingerprint == clean.fingerprint
    np.testing.assert_array_equal(other.read(other.rows("test")), clean.read(clean.rows("test")))


@pytest.mark.parametrize(
    "labels", [INDEX, INDEX.astype(float), np.eye(3)[INDEX], np.eye(3, dtype=bool)[INDEX]]
)
def test_integer_and_one_hot_labels(arrays, npz, labels):
    path = npz(**arrays | {"y": labels})
    assert UserFrames(path=path).classes == ("0", "1", "2")
    assert UserFrames(path=path, class_names=NAMES).fingerprint == UserFrames(path=npz(**arrays)).fingerprint


def test_hdf5_equals_npz(arrays, npz, tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("x", data=arrays["X"][:, 0] + 1j * arrays["X"][:, 1], compression="gzip")
        file["Y"], file["SNR"] = arrays["y"].tolist(), arrays["snr"]
    assert UserFrames(path=tmp_path / "a.h5").fingerprint == UserFrames(path=npz(**arrays)).fingerprint


@pytest.mark.parametrize("scale", [1e-60, 1e-12, 1e25])
def test_an_extreme_scale_keeps_the_shape_and_a_usable_power(arrays, npz, scale):
    frames = UserFrames(path=npz(**arrays | {"X": arrays["X"].astype(float) * scale})).read(np.arange(80))
    assert 0.01 < np.mean(frames**2) < 1
    np.testing.assert_allclose(frames * (100 / np.abs(frames).max()), arrays["X"][:80], rtol=1e-5)


def test_uneven_snrs_stay_and_none_become_zero(arrays, npz):
    uneven = np.tile(np.float32([-7.3, 0.1, 1, 12.5]), 60)
    assert UserFrames(path=npz(**arrays | {"snr": uneven}), snrs=[0.1, -7.3]).snrs == (-7.3, 0.1)
    data = UserFrames(path=npz(X=arrays["X"], y=arrays["y"]))
    assert data.snrs == (0.0,) and "no SNR" in data.card.snr_meaning and len(data.rows("train"))


@pytest.mark.parametrize("seed", range(4))
def test_continuous_snrs_are_binned_so_that_each_bin_trains_and_tests(npz, seed):
    rng = np.random.default_rng(seed)
    snr_db = rng.normal(5, 6, 1500)
    frames = np.broadcast_to(snr_db[:, None, None], (1500, 2, 4))
    data = UserFrames(path=npz(X=frames, y=rng.integers(0, 5, 1500), snr=snr_db))
    assert "2 dB bins" in data.card.snr_meaning and set(np.diff(data.snrs)) == {2}
    assert all(set(data.snr_db[data.rows(part)]) == set(data.snrs) for part in PARTS)
    inner = np.flatnonzero(np.isin(data.snr_db, data.snrs[1:-1]))
    assert np.abs(data.read(inner)[:, 0, 0] - data.snr_db[inner]).max() <= 1


def test_channel_names_bring_their_edges(arrays, npz):
    names = np.array(["bluetooth_2422", "WiFi_2437", "zigbee_2425"])
    card = UserFrames(path=npz(**arrays | {"y": names[INDEX]}), sample_rate_hz=1e7).card
    assert (card.domain, card.sample_rate_hz, card.symmetries) == ("frequency", 1e7, ())
    assert card.channels_hz["zigbee_2425"] == CHANNELS_HZ["zigbee_2425"]
    assert card.channels_hz["WiFi_2437"] == (2427e6, 2447e6)


def one_odd(array, value):
    return np.where(np.arange(array.size).reshape(array.shape) == array.size - 1, value, array)


BAD = {
    "NaN or infinite.*frame 239": lambda X, y, snr: {"X": one_odd(X, np.nan)},
    "NaN or infinite": lambda X, y, snr: {"X": one_odd(X.astype(float), 1e300) * [[np.inf], [1]]},
    "Frame 239 has an SNR of inf": lambda X, y, snr: {"snr": one_odd(snr, np.inf)},
    r"shape \(16,\), but must be real": lambda X, y, snr: {"X": X[:, 0]},
    r"shape \(2, 2\)": lambda X, y, snr: {"X": X[..., :2]},
    "not numbers": lambda X, y, snr: {"X": X.astype(str)},
    "there are 240 frames": lambda X, y, snr: {"y": y[1:]},
    "a single 1": lambda X, y, snr: {"y": np.ones((240, 3))},
    "neither a name nor a whole number": lambda X, y, snr: {"y": INDEX / 3},
    "printable": lambda X, y, snr: {"y": np.char.add(y, "\x1b[2J")},
    "Python objects": lambda X, y, snr: {"y": np.array([{}] * 240)},
    "a row for each frame": lambda X, y, snr: {"X": X[:0]},
}


@pytest.mark.filterwarnings("ignore:invalid value")
@pytest.mark.parametrize("message", BAD)
def test_bad_arrays_are_explained_and_leave_nothing(arrays, npz, stores, message):
    with pytest.raises(UserError, match=message):
        UserFrames(path=npz(**arrays | BAD[message](**arrays))).rows("all")
    assert not list(stores.iterdir())


def test_a_missing_array_is_named(arrays, npz):
    with pytest.raises(UserError, match="no array X, only data, y"):
        UserFrames(path=npz(data=arrays["X"], y=arrays["y"])).rows("all")


def test_an_absurd_declared_size_is_refused(tmp_path):
    header = io.BytesIO()
    shape = (10**7, 2, 1024)
    np.lib.format.write_array_header_1_0(header, {"descr": "<f4", "fortran_order": False, "shape": shape})
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive:
        archive.writestr("X.npy", header.getvalue())
    for name, chunks in (("b.h5", None), ("c.h5", (1, 2, 1024))):
        with h5py.File(tmp_path / name, "w") as file:
            file.create_dataset("X", shape, "f4", chunks=chunks)
    for name in ("a.npz", "b.h5", "c.h5"):
        with pytest.raises(UserError, match="does not hold that much"):
            UserFrames(path=tmp_path / name).rows("all")
