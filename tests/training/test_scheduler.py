import importlib
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from sigsift.models.architecture import Architecture
from sigsift.models.classifier import Classifier
from sigsift.training import devices
from sigsift.training.executor import LocalExecutor
from sigsift.training.manifest import Failure
from sigsift.training.scheduler import Scheduler
from sigsift.training.search import together
from sigsift.transforms.transform import Transform

MODEL = '''
from torch import nn
from sigsift.models.classifier import Classifier
from widths import WIDTH

class Mine(Classifier):
    """{doc}"""
    def __init__(self, task):
        super().__init__(task)  # {doc}
        hidden = nn.Linear(2 * self.length, WIDTH)
        head = nn.Linear(WIDTH, self.class_count)
        self.network = nn.Sequential(nn.Flatten(), hidden, nn.{activation}(), head)
'''


class Troubled(Classifier):
    def __init__(self, task, trouble):
        super().__init__(task)
        self.trouble = trouble
        self.network = torch.nn.Sequential(
            torch.nn.Flatten(), torch.nn.Linear(2 * self.length, self.class_count)
        )

    def loss(self, frames, labels):
        if self.trouble == "raise":
            raise ZeroDivisionError("made to fail")
        if self.trouble == "die":
            os._exit(9)
        time.sleep(0.05)
        return super().loss(frames, labels)


def troubled(fit, trouble):
    # Worker processes find a class by its module's name, which pytest's importer registers.
    return replace(fit, model=Architecture(Troubled, trouble=trouble))


def asking(fits):
    return (yield list(fits))


def test_a_second_run_trains_nothing_and_reports_the_first_cost(base, cache, train_fits):
    first, scheduler = train_fits([base, base], cache)
    assert list(scheduler.trained) == [base]
    second, scheduler = train_fits([base], cache)
    assert not scheduler.trained and second == first[:1] and second[0].seconds > 0


def test_editing_a_model_retrains_it_but_editing_its_comments_does_not(
    base, cache, train_fits, tmp_path, monkeypatch
):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def trains(doc="A model.", activation="ReLU", width=8):
        (tmp_path / "mine.py").write_text(MODEL.format(doc=doc, activation=activation))
        (tmp_path / "widths.py").write_text(f"WIDTH = {width}")
        for name in ("mine", "widths"):
            sys.modules.pop(name, None)
        importlib.invalidate_caches()
        fit = replace(base, model=Architecture(importlib.import_module("mine").Mine))
        return bool(train_fits([fit], cache)[1].trained)

    assert [trains(), trains(doc="Reworded."), trains(activation="Tanh"), trains(width=9)] == [
        True,
        False,
        True,
        True,
    ]


choices = st.tuples(
    st.sets(st.sampled_from([-10, 0, 10]), min_size=1),
    st.booleans(),
    st.integers(0, 1),
    st.sampled_from([1e-3, 2e-3]),
    st.sampled_from([None, 2]),
    st.booleans(),
)


@settings(derandomize=True, deadline=None)
@given(one=choices, other=choices)
def test_keys_are_equal_exactly_when_the_fits_are(base, one, other):
    def key(snrs, hold_out, seed, rate, pca, warm):
        recipe = replace(base.recipe, learning_rate=rate)
        fit = replace(
            base, seed=seed, recipe=recipe, transform=Transform(pca=pca), start=base if warm else None
        )
        return fit.on_snrs(snrs, hold_out=hold_out).key

    assert (key(*one) == key(*other)) == (one == other)


@pytest.mark.parametrize("name", ["record.json", "weights.safetensors"])
def test_a_corrupt_entry_is_trained_again(base, cache, train_fits, name):
    [first], _ = train_fits([base], cache)
    path = cache.folder(base) / name
    path.write_bytes(path.read_bytes()[:-4] + b"\0\1\2\3")
    [again], scheduler = train_fits([base], cache)
    assert scheduler.trained and again.checksum == first.checksum


def test_a_fit_scored_at_one_snr_is_the_same_model_and_keeps_its_own_record(base, cache, train_fits):
    [narrow, whole], _ = train_fits([replace(base, scored_at=0.0), base], cache)
    assert narrow.checksum == whole.checksum and len(whole.accuracy_by_snr) == 3
    assert whole.wall_seconds > whole.seconds  # scoring is part of the cost
    assert narrow.loss_by_snr == {"0": pytest.approx(whole.loss(0), rel=0.01)}


def test_candidates_leave_scores_but_no_weights(base, cache, train_fits):
    candidate = replace(base.on_snr(0), candidate=True)
    final = replace(base, start=candidate)

    def search():
        yield [candidate]
        assert not cache.weights(candidate).exists()
        yield [final]

    [outcome] = Scheduler(cache, LocalExecutor(1)).drive([search()])
    assert list(cache.root.rglob("*.safetensors")) == [cache.weights(final)]
    assert outcome.records.keys() == {candidate, final} and cache.record(candidate)


def test_a_failed_fit_shows_its_traceback_and_lets_other_searches_finish(base, cache):
    searches = [asking([troubled(base, "raise"), base.on_snr(0)]), asking([base])]
    failed, finished = Scheduler(cache, LocalExecutor(1)).drive(searches)
    assert "Traceback" in failed.result.message and "made to fail" in failed.result.message
    assert finished.result == [cache.record(base)] and cache.record(base.on_snr(0))


def test_a_diverging_fit_is_a_plain_message_and_leaves_nothing(base, cache, train_fits):
    failure, _ = train_fits([replace(base, recipe=replace(base.recipe, learning_rate=1e6))], cache)
    assert "diverged" in failure.message and "Traceback" not in failure.message
    assert not list(cache.root.glob("fits/*")) and not list(cache.root.glob("work/*"))


@pytest.mark.skipif(sys.platform != "linux" or torch.cuda.is_available(), reason="needs forked workers")
class TestForkedWorkers:
    def test_a_fit_that_always_kills_its_worker_fails(self, base, cache, train_fits, monkeypatch):
        monkeypatch.setattr(devices, "cores", lambda: 2)
        failure, _ = train_fits(
            [troubled(base.on_snr(snr), "die") for snr in (0, 10)], cache, LocalExecutor()
        )
        assert isinstance(failure, Failure) and "killed" in failure.message

    def test_four_devices_all_get_work_and_no_two_workers_hold_one(self, base, cache, monkeypatch, tmp_path):
        pretended = [devices.Device(f"gpu-{index}", torch.device("cpu")) for index in range(4)]
        monkeypatch.setattr(devices, "gpus", lambda: pretended)
        monkeypatch.setattr(devices.Device, "hardware", property(lambda self: str(os.getpid())))
        slow = replace(troubled(base, "slow"), recipe=replace(base.recipe, max_epochs=3))

        def search():
            first = yield [replace(slow, seed=seed) for seed in range(8)]
            return first + (yield [replace(slow, seed=seed) for seed in range(8, 12)])

        [outcome] = Scheduler(cache, LocalExecutor()).drive([search()])
        holders = {(record.device, record.hardware) for record in outcome.result}
        assert sorted(device for device, _ in holders) == [device.name for device in pretended]
        assert len({worker for _, worker in holders}) == 4


def test_a_fit_that_another_run_is_training_is_waited_for(base, cache, train_fits, tmp_path):
    [record], other = train_fits([base], type(cache)(tmp_path / "other"))
    claim = cache.claim(base)

    def finish():
        time.sleep(1)
        cache.put(base, record, other.cache.trained_model(base).state_dict())
        claim.release()

    with ThreadPoolExecutor() as pool:
        pool.submit(finish)
        [found], scheduler = train_fits([base], cache)
    assert found.seconds == record.seconds and not scheduler.trained


def test_a_worker_whose_code_differs_from_the_drivers_trains_nothing(base, cache, train_fits, monkeypatch):
    assert base.key
    monkeypatch.setattr(Architecture, "code", "edited since")
    failure, _ = train_fits([base], cache)
    assert "changed after the command began" in failure.message and not cache.record(base)


def test_searches_of_different_lengths_run_in_lockstep():
    def counting(name, rounds):
        answers = []
        for number in range(rounds):
            answers += yield [f"{name}{number}"]
        return answers

    search = together([counting("a", 2), counting("b", 0), counting("c", 1)])
    assert next(search) == ["a0", "c0"] and search.send([1, 2]) == ["a1"]
    with pytest.raises(StopIteration) as stop:
        search.send([3])
    assert stop.value.value == [[1, 3], [], [2]]
