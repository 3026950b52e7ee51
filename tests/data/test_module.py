import pickle
from pathlib import Path

import numpy as np
import pytest
import torch
from hydra.utils import instantiate
from omegaconf import OmegaConf
from torch.utils.data import DataLoader, DistributedSampler

from sigsift.data.frames import UserFrames
from sigsift.data.splits import PARTS
from sigsift.errors import UserError

CONFIGS = Path(__file__).parents[2] / "conf" / "dataset"


def test_a_view_of_some_classes_relabels_and_keeps_the_split(arrays, npz):
    data = UserFrames(path=npz(**arrays))
    view = data.keep_classes(["qam128", "BPSK"])
    assert (data.classes, view.classes) == (("BPSK", "QAM16", "QAM128"), ("BPSK", "QAM128"))
    for part in (*PARTS, "all"):
        rows = data.rows(part)
        np.testing.assert_array_equal(view.rows(part), rows[data.labels[rows] != 1])
        np.testing.assert_array_equal(view.labels[view.rows(part)], data.labels[view.rows(part)] // 2)


def test_narrowing_keeps_the_first_frames_of_the_chosen_cells(arrays, npz):
    data = UserFrames(path=npz(**arrays), snrs=[4], keep=["QAM16"], frames_per_cell_limit=10)
    assert (data.classes, data.snrs) == (("QAM16",), (4.0,))
    np.testing.assert_array_equal(data.read(data.rows("all")), arrays["X"][120:130])


def test_the_fingerprint_follows_every_option_and_not_the_path(arrays, npz):
    path = npz(**arrays)
    options = [{}, {"split": "wang"}, {"snrs": [4]}, {"snrs": [-3]}, {"keep": ["BPSK"]}, {"keep": ["QAM16"]}]
    options += [{"frames_per_cell_limit": 9}, {"symmetries": ["reverse"]}, {"domain": "frequency"}]
    modules = [UserFrames(path=path, **option) for option in options]
    modules.append(modules[0].keep_classes(["BPSK", "QAM16"]))
    assert len({data.fingerprint for data in modules}) == len(modules)
    assert UserFrames(path=npz(**arrays)).fingerprint == modules[0].fingerprint


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"snrs": [5]}, "no frames at 5 dB. Choose from -3, 4"),
        ({"snrs": []}, "empty"),
        ({"keep": ["FM"]}, "no class FM. Choose from BPSK, QAM16, QAM128"),
        ({"split": "random"}, "blocks, wang, zhang"),
        ({"frames_per_cell_limit": 0}, "above zero"),
        ({"frames_per_cell_limit": 3}, "BPSK at -3 dB is too small"),
        ({"symmetries": ["shift"]}, "conjugate"),
        ({"sample_rate_hz": "fast"}, "number above 0"),
    ],
)
def test_a_bad_option_is_explained(arrays, npz, options, message):
    with pytest.raises(UserError, match=message):
        UserFrames(path=npz(**arrays), **options).rows("train")


def test_a_used_module_pickles_without_its_data(arrays, npz):
    data = UserFrames(path=npz(**arrays), snrs=[4]).keep_classes(["QAM16"])
    frames = data.read(data.rows("test"))
    assert len(pickle.dumps(data)) < 1500
    copy = pickle.loads(pickle.dumps(data))
    np.testing.assert_array_equal(copy.read(copy.rows("test")), frames)


def test_loaders_give_a_part_s_frames_once_also_when_shared_between_ranks(arrays, npz):
    data = UserFrames(path=npz(**arrays))
    data.batch_size = 25
    frames, labels, snr_db = map(torch.cat, zip(*data.test_dataloader(), strict=True))
    rows = data.rows("test")
    np.testing.assert_array_equal(frames, data.read(rows))
    assert (labels.tolist(), snr_db.tolist()) == (data.labels[rows].tolist(), data.snr_db[rows].tolist())

    loader = data.train_dataloader()
    seen = []
    for rank in range(2):
        sampler = DistributedSampler(loader.dataset, 2, rank)
        shard = DataLoader(loader.dataset, 25, sampler=sampler, collate_fn=loader.collate_fn)
        seen += [frame.numpy().tobytes() for batch in shard for frame in batch[0]]
    assert sorted(seen) == sorted(frame.tobytes() for frame in data.read(data.rows("train")))


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("frames", ".npz"),
        ("rml2016_10a", "RML2016.10a_dict.pkl.*deepsig"),
        ("rml2016_10b", "RML2016.10b.dat.*deepsig"),
        ("rml2016_04c", "2016.04C.multisnr.pkl.*deepsig"),
        ("rml22", "RML22.01A.*github"),
        ("rml2018_01a", "GOLD_XYZ.*deepsig"),
        ("hisarmod", "train_data.csv.*DataPort"),
        ("schmidt_ism", "data_iq.p.*CRAWDAD"),
    ],
)
def test_each_config_says_which_file_it_needs_and_where_to_get_it(name, file, tmp_path):
    config = OmegaConf.create({"cache": None, "dataset": OmegaConf.load(CONFIGS / f"{name}.yaml")})
    with pytest.raises(UserError, match=f"Add dataset.path=.*{file}"):
        instantiate(config.dataset, _convert_="all").rows("all")
    with pytest.raises(UserError, match=f"absent.* does not exist.*{file}"):
        instantiate(config.dataset, path=tmp_path / "absent", _convert_="all").rows("all")
