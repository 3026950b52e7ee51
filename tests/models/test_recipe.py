import math
from dataclasses import replace

import pytest
import pytorch_lightning as pl
import torch
from hydra import compose, initialize_config_dir
from hydra.utils import instantiate

from sigsift.cli.main import CONF
from sigsift.errors import UserError
from sigsift.models.classifier import Task
from sigsift.models.layers import Dropout
from sigsift.models.muon import orthogonalise
from sigsift.models.recipe import FAST, Recipe, Schedule
from sigsift.models.resnet import McResNet
from sigsift.models.routed import mix, pool_snr, vote
from sigsift.models.siftnet import TINY
from sigsift.transforms.transform import Transform


def follow(recipe, losses, **options):
    """The schedule after validating with each loss in turn, and the rate factor of each epoch."""
    schedule, factors = Schedule(recipe, steps_per_epoch=3, **options), []
    for loss in losses:
        if schedule.done:
            break
        factors.append(schedule.rate_factor)
        schedule.step += 3
        schedule.observe(0.0, 1.0, loss, 1 / loss)
    return schedule, factors


@pytest.mark.parametrize("monitor", ["loss", "accuracy"])
def test_stops_after_its_patience_and_knows_the_best_epoch(monitor):
    recipe, losses = (
        Recipe(monitor=monitor, patience=2, single_snr_patience=4),
        [3, 2, 2, 5, 1, 4, 4, 4, 4, 4],
    )
    schedule, _ = follow(recipe, losses)
    assert (schedule.epoch, schedule.best_epoch) == (4, 2)
    schedule, _ = follow(recipe, losses, single_snr=True)
    assert (schedule.epoch, schedule.best_epoch) == (9, 5)


def test_halves_the_rate_on_a_plateau():
    _, factors = follow(Recipe(halve_after=2, patience=9), [1, 2, 2, 2, 2, 2])
    assert factors == [1, 1, 1, 0.5, 0.5, 0.25]


def test_annealing_rises_then_falls_and_the_epoch_limit_caps_it():
    recipe = Recipe(anneal=True, steps=200, max_epochs=None)
    factors = [Schedule(recipe, 10, step=step).rate_factor for step in range(200)]
    assert 0 < factors[0] < 0.2 and factors[20] == 1 and 0 < factors[-1] < 0.01
    assert replace(recipe, max_epochs=3).total_steps(10) == 30


@pytest.mark.parametrize(("name", "recipe"), [("fast", FAST), ("wang", Recipe())])
def test_the_library_and_the_configs_agree(name, recipe):
    with initialize_config_dir(str(CONF), version_base="1.3"):
        assert instantiate(compose("train", [f"recipe={name}"]).recipe) == recipe
        assert TINY.items() < dict(compose("train", ["model=siftnet_tiny"]).model).items()


@pytest.mark.parametrize("loss", [math.nan, math.inf, 1e9])
def test_divergence_is_named(loss):
    with pytest.raises(UserError, match="diverged"):
        follow(Recipe(), [loss])


@pytest.mark.parametrize(
    "bad", [{"batch_size": 0}, {"max_epochs": 1.5}, {"learning_rate": "x"}, {"init": "he"}]
)
def test_bad_options_are_named(bad):
    with pytest.raises(UserError, match=f"recipe.{next(iter(bad))}"):
        Recipe(**bad)


def test_a_classifier_trains_under_a_users_own_trainer(tones):
    torch.manual_seed(0)
    recipe = Recipe(optimizer="muon", learning_rate=5e-3, anneal=True, steps=10_000)
    model = McResNet(Task.of(tones, Transform(domain="frequency"), recipe), stacks=1)
    trainer = pl.Trainer(max_epochs=25, logger=False, enable_checkpointing=False, enable_progress_bar=False)
    trainer.fit(model, tones)
    assert model.front[-1].deviation.ne(1).all()
    assert trainer.optimizers[0].param_groups[0]["lr"] < 5e-4  # annealed within the Trainer's limit
    assert trainer.test(model, tones, verbose=False)[0]["test_accuracy"] > 0.7


def test_orthogonalise_evens_out_singular_values():
    matrix = torch.randn(40, 8, generator=torch.Generator().manual_seed(0)) * torch.logspace(0, -1, 8)
    values = torch.linalg.svdvals(orthogonalise(matrix).float())
    assert values.min() > 0.6 and values.max() < 1.3


def test_dropout_drops_its_share_and_keeps_the_mean():
    dropped = Dropout(0.6)(torch.ones(50, 64, 2, 31).to(memory_format=torch.channels_last))
    assert (dropped == 0).float().mean() == pytest.approx(0.6, abs=0.01)
    assert dropped.mean() == pytest.approx(1, abs=0.02)


def test_the_majority_wins_and_summed_probability_breaks_ties():
    weak, sure = torch.tensor([[0.4, 0.35, 0.25]]), torch.tensor([[0.0, 1.0, 0.0]])
    assert vote([weak, weak, sure]).argmax() == 0
    assert vote([weak, sure]).argmax() == 1
    assert vote([weak, weak, sure]).sum() == pytest.approx(1)


def test_members_are_weighed_by_the_snr_distribution():
    answers = {"low": torch.tensor([[1.0, 0.0]]), "high": torch.tensor([[0.0, 1.0]])}
    mixed = mix(
        lambda key, _: answers[key], [("low",), ("high",), ("high",)], torch.tensor([[0.4, 0.3, 0.3]])
    )
    torch.testing.assert_close(mixed, torch.tensor([[0.4, 0.6]]))
    answers["general"], votes = torch.tensor([[0.5, 0.5]]), [("low",), ("high",)]
    hedged = mix(lambda key, _: answers[key], votes, torch.tensor([[1.0, 0.0], [0.8, 0.2]]), "general")
    torch.testing.assert_close(hedged[:, 0], torch.tensor([1.0, 0.8 * 0.8 + 0.2 * 0.5]))


def test_a_member_is_asked_only_for_the_frames_that_may_have_its_snr():
    asked = {}

    def ask(key, needed):
        asked[key] = needed.tolist()
        return torch.where(needed[:, None], 0.5, 99.0).expand(-1, 2)

    weights = torch.tensor([[1.0, 0.0, 0.0], [0.005, 0.9, 0.095], [0.0, 0.0, 1.0]])
    mixed = mix(ask, [("low",), ("middle",), ("high",)], weights, hedge="general")
    middle, high = [False, True, False], [False, True, True]
    assert asked == {"low": [True, False, False], "middle": middle, "high": high, "general": middle}
    torch.testing.assert_close(mixed, torch.full((3, 2), 0.5))


def test_pooling_multiplies_the_evidence_of_earlier_frames_only():
    pooled = pool_snr(torch.tensor([[0.75, 0.25], [0.75, 0.25], [0.25, 0.75]]).log(), 2)
    torch.testing.assert_close(pooled[:, 0], torch.tensor([0.75, 0.9, 0.5]))
