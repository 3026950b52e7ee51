"""Whatever a file holds, reading it works or raises UserError, within a cap on memory."""

import base64
import io
import json
import resource
import struct
import sys
import tarfile
import zipfile
from contextlib import suppress
from pathlib import Path

import h5py
import numpy as np
import psutil
import pytest
import torch
from scipy.io import wavfile

import sigsift
from sigsift.data.frames import UserFrames
from sigsift.data.hisarmod import HisarMod
from sigsift.data.radioml import RML22
from sigsift.errors import UserError
from sigsift.reporting.tables import print_run
from sigsift.runtime.bundle import checksum
from sigsift.runtime.formats import Stated, open_recording
from sigsift.training.cache import Record
from sigsift.workflows.calibration import Sample
from sigsift.workflows.output import Output
from sigsift.workflows.run import Run

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on memory"),
    pytest.mark.filterwarnings("ignore::sigsift.runtime.recording.ClippingWarning"),
]
ABSENT = object()
ODD = [ABSENT, None, True, -1, 0, 2.5, 10**9, 10**400, float("nan"), "", "x", [], [[]], {}, {"x": 1}]


@pytest.fixture(autouse=True)
def memory_cap():
    before = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 2**31, before[1]))
    yield
    resource.setrlimit(resource.RLIMIT_AS, before)


def unpack(name, folder):
    zipfile.ZipFile(io.BytesIO(base64.b64decode((Path(__file__).parent / name).read_bytes()))).extractall(
        folder
    )
    return folder


@pytest.fixture
def run(tmp_path):
    return unpack("workflows/run_v1.zip.b64", tmp_path)


@pytest.fixture
def bundle(tmp_path):
    return unpack("runtime/bundle_v1.zip.b64", tmp_path)


def with_one_odd_value(value):
    yield from ODD
    keys = value if isinstance(value, dict) else range(len(value))[:1] if isinstance(value, list) else ()
    for key in keys:
        for odd in with_one_odd_value(value[key]):
            changed = value.copy()
            changed[key] = odd
            if odd is ABSENT:
                del changed[key]
            yield changed


def odd_json(path, count):
    texts = [
        json.dumps(odd) for odd in with_one_odd_value(json.loads(path.read_bytes())) if odd is not ABSENT
    ]
    chosen = np.random.default_rng(0).permutation(len(texts))[:count]
    return [b"[" * 10**5, *(texts[index].encode() for index in chosen)]


def odd_bytes(path, count):
    whole, rng = np.fromfile(path, np.uint8), np.random.default_rng(0)
    for trial in range(count):
        damaged = whole[: rng.integers(1, len(whole)) if trial % 4 == 0 else None].copy()
        damaged[rng.integers(len(damaged))] = rng.choice([rng.integers(256), ord("7")])
        yield damaged.tobytes()


def refusals(path, contents, use):
    refused = 0
    for content in contents:
        path.write_bytes(content)
        try:
            use()
        except UserError as error:
            refused += 1
            assert len(str(error)) < 600 and str(error).count("\n") <= 1, content
    return refused


def classify(folder):
    run = Run.open(folder)
    assert run.classifier()(torch.ones(1, 2, run.task.length)).shape == (1, len(run.task.classes))


def read(path):
    recording = open_recording(path, Stated(sample_rate_hz=1e6))
    return [block for segment in recording.segments for block in recording.blocks(segment)]


def test_run_json(run):
    path = run / "run.json"
    assert refusals(path, [*odd_json(path, 300), *odd_bytes(path, 40)], lambda: classify(run)) > 200


@pytest.mark.parametrize(
    ("part", "change", "message"),
    [
        ("model", {"depth": 10**9}, "far more weights"),
        ("model", {"widths": [6000]}, "far more weights"),
        ("model", {"stride": 10**12}, "Cannot build"),
        ("task", {"length": 10**12}, "at most 1048576"),
        ("task", {"length": 2**20, "transform": {"domain": "frequency"}}, "does not fit"),
    ],
)
def test_a_run_that_declares_an_absurd_model(run, part, change, message):
    saved = json.loads((run / "run.json").read_bytes())
    saved["models"][saved["general"]][part] |= change
    (run / "run.json").write_text(json.dumps(saved))
    with pytest.raises(UserError, match=message):
        classify(run)


def test_weights_or_a_graph_that_never_end(run, bundle):
    for path in (*run.glob("weights/*"), bundle / "model.onnx"):
        path.unlink()
        path.symlink_to("/dev/zero")
    for use in (classify, sigsift.load):
        with pytest.raises(UserError, match="is missing"):
            use(run)


def test_result_json(run):
    path = run / "result.json"
    output = Output(run, json.loads(path.read_bytes())["identity"])
    assert (
        refusals(path, [*odd_json(path, 120), *odd_bytes(path, 20)], lambda: print_run(output.finished()))
        > 80
    )


def test_validation_npz(tones, tmp_path):
    Sample.of(tones).save(tmp_path)
    path = tmp_path / "validation.npz"
    absurd = path.read_bytes().replace(b"2, 16), }" + b" " * 9, b"2, 16000000000), }", 1)
    assert refusals(path, [absurd, *odd_bytes(path, 40)], lambda: Sample.load(tmp_path, 16)) > 30
    Sample.of(tones).save(tmp_path)
    with pytest.raises(UserError, match="not this run's frames"):
        Sample.load(tmp_path, 32)


def test_bundle_json(bundle):
    path, samples = bundle / "bundle.json", np.exp(1j * np.arange(256))
    contents = [*odd_json(path, 100), *odd_bytes(path, 15)]
    contents.append(path.read_bytes().replace(b"100000000.0", b"NaN"))
    assert refusals(path, contents, lambda: list(sigsift.load(bundle).stream(samples, 1e6, 100e6))) > 40


def declare_size(path, size):
    """Make the directory of a zip archive claim a size for its first member."""
    content = bytearray(path.read_bytes())
    struct.pack_into("<I", content, content.index(b"PK\1\2") + 24, size)
    path.write_bytes(content)


def test_a_bundle_that_declares_absurd_arrays(bundle):
    before = checksum(bundle / "screen.npz")
    declare_size(bundle / "screen.npz", 2**32 - 2)
    manifest = (bundle / "bundle.json").read_text()
    (bundle / "bundle.json").write_text(manifest.replace(before, checksum(bundle / "screen.npz")))
    with pytest.raises(UserError, match="unpacks to over"):
        sigsift.load(bundle)


def test_a_cache_record_is_whole_or_else_forgotten(base, cache):
    cache.put(
        base, Record({"0": 0.5}, {"0": 1.25}, [], 1, 10, 64, 2.5, 2.5, "cpu", "a CPU"), {"a": torch.ones(1)}
    )
    path, whole = cache.folder(base) / "record.json", cache.record(base)
    for content in [*odd_json(path, 200), *odd_bytes(path, 200)]:
        path.write_bytes(content)
        assert cache.record(base) in (None, whole)
    assert whole


def test_sigmf_metadata(tmp_path):
    about = {"core:datatype": "ci8", "core:version": "1.2.0", "core:offset": 0, "core:trailing_bytes": 0}
    capture = {"core:sample_start": 0, "core:frequency": 1e9, "core:header_bytes": 2}
    mark = {"core:sample_start": 1, "core:sample_count": 2, "core:label": "a"}
    path = tmp_path / "a.sigmf-meta"
    path.write_text(json.dumps({"global": about, "captures": [capture], "annotations": [mark]}))
    path.with_suffix(".sigmf-data").write_bytes(bytes(64))
    assert read(path) and refusals(path, odd_json(path, 30), lambda: read(path)) > 15


@pytest.mark.parametrize("datatype", ["cf32", "cf64", "cs16", "cu8"])
def test_random_bytes_as_raw_samples(bundle, datatype):
    rng, path, predictor = np.random.default_rng(0), bundle / f"a.{datatype}", sigsift.load(bundle)
    contents = [rng.bytes(size) for size in (0, 1, 16, 1023, 1024, 4096)]
    assert refusals(path, contents, lambda: list(predictor.stream_file(path, None, 1e6, 100e6))) >= 4


def test_a_wav_file_or_an_archive_that_declares_an_absurd_size(tmp_path):
    wavfile.write(tmp_path / "a.wav", 8000, np.ones((64, 2), "i2"))
    whole = (tmp_path / "a.wav").read_bytes()
    for field in (4, 16, 40):  # the sizes of the file, the format and the samples
        (tmp_path / "a.wav").write_bytes(whole[:field] + b"\xf0\xff\xff\xff" + whole[field + 4 :])
        with suppress(UserError):
            assert sum(map(len, read(tmp_path / "a.wav"))) == 64
    for name, kind in (("a.pkl", tarfile.REGTYPE), ("a.sigmf-meta", tarfile.REGTYPE), ("a", tarfile.XHDTYPE)):
        member = tarfile.TarInfo(name)
        member.size, member.type = 2**40, kind
        (tmp_path / "a.sigmf").write_bytes(member.tobuf(tarfile.GNU_FORMAT) + bytes(1024))
        for use in (read, lambda path: RML22(path=path).rows("all")):
            with pytest.raises(UserError):
                use(tmp_path / "a.sigmf")


def test_frames_that_claim_to_unpack_to_an_absurd_size(tmp_path):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": "<f4", "fortran_order": True, "shape": (2, 2, 10**5)}
    )
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive:
        archive.writestr("X.npy", header.getvalue())
        with archive.open("y.npy", "w") as file:
            np.save(file, [0, 1])
    declare_size(tmp_path / "a.npz", 2**32 - 2)
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["y"] = [0]
        frames = file.create_dataset(
            "X", (1, 2, 4), "f4", maxshape=(None, 2, 4), chunks=(10**8, 2, 4), compression=1
        )
        frames.id.write_direct_chunk((0, 0, 0), b"short")
    for name in ("a.npz", "a.h5"):
        with pytest.raises(UserError, match="Cannot read"):
            UserFrames(path=tmp_path / name).rows("all")


def test_a_csv_file_without_an_end_of_line(tmp_path):
    for kind in ("data", "labels", "snr"):
        (tmp_path / f"train_{kind}.csv").write_text("0")
    with (tmp_path / "train_data.csv").open("r+b") as file:
        file.truncate(2**24)
    with pytest.raises(UserError, match="not equally long"):
        HisarMod(path=tmp_path).rows("all")
