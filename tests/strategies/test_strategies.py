"""Strategies against tables of made-up scores."""

import pytest

from sigsift.data.frames import UserFrames
from sigsift.errors import UserError
from sigsift.result import snr_key
from sigsift.strategies.adapt import Adapt
from sigsift.strategies.bagging import Bagging
from sigsift.strategies.boosting import Boosting
from sigsift.strategies.fast_boosting import FastBoosting
from sigsift.strategies.selection import BestSnr, SingleSnr, SnrSubset
from sigsift.training.cache import Record
from sigsift.training.fit import Fit

SNRS = (0, 2, 4, 6, 8, 10)


@pytest.fixture(scope="module")
def base(base, write_tones, tmp_path_factory):
    data = UserFrames(path=write_tones(tmp_path_factory.mktemp("six") / "six.npz", snrs=SNRS))
    return Fit.of(data, base.model, base.transform, base.recipe)


def play(strategy, base, accuracy):
    """The router and the rounds asked for, when a fit scores `accuracy(fit, snr)`."""
    search, rounds, records = strategy.search(base), [], None
    try:
        while True:
            rounds.append(search.send(records))
            scores = [
                {snr_key(snr): accuracy(fit, snr) for snr in SNRS if fit.scored_at in (None, snr)}
                for fit in rounds[-1]
            ]
            records = [Record(s, {k: 1 - v for k, v in s.items()}, [], 0, 0, 0, 0, 0, "", "") for s in scores]
    except StopIteration as stop:
        return stop.value, rounds


def worth(table):
    """Each training SNR adds its own amount, at every test SNR."""
    return lambda fit, snr: 0.3 + sum(table.get(each, -0.05) for each in fit.data.train_snrs)


def chosen(router):
    return {snr: fits[0].data.train_snrs for snr, fits in router.votes.items()}


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ({4: 0.3, 8: 0.1, 0: 0.005, 2: 0.004}, (0, 4, 8)),  # a small gain is taken, and is the last
        ({4: 0.3, 8: 0.01, 0: 0.009}, (4, 8)),  # exactly one point ends the search too
        ({4: 0.3, 8: 0.1}, (4, 8)),  # a loss is not taken
        (dict.fromkeys(SNRS, 0.1), SNRS),
    ],
)
def test_boosting_picks_the_set_that_the_scores_imply(base, table, expected):
    router, rounds = play(Boosting(targets=[2]), base, worth(table))
    assert chosen(router) == {2: expected}
    assert all(fit.data.hold_out and fit.candidate for fits in rounds[:-1] for fit in fits)
    assert not router.members[0].data.hold_out and router.members == rounds[-1]
    assert tuple([row for row in router.candidates if row["chosen"]][-1]["snrs"]) == expected


def test_boosting_shares_fits_between_targets(base):
    def near(fit, snr):
        return sum({0: 0.5, 2: 0.1}.get(each - snr, -0.05) for each in fit.data.train_snrs)

    router, rounds = play(Boosting(), base, near)
    assert chosen(router) == {snr: (snr, snr + 2) for snr in SNRS[:-1]} | {10: (10,)}
    assert [len(set(fits)) for fits in rounds[:2]] == [6, 15]
    expected = sum(count for count, _ in Boosting().forecast(base))
    assert expected == pytest.approx(len({fit for fits in rounds for fit in fits}), rel=0.3)


def test_fast_boosting_warm_starts_halves_and_finds_the_set(base):
    router, rounds = play(FastBoosting(targets=[2]), base, worth({4: 0.3, 8: 0.1}))
    assert chosen(router) == {2: (4, 8)}
    general, first, second, survivors = rounds[:4]
    assert general == [base] and {fit.start for fit in first} == {base}
    assert {fit.start.data.train_snrs for fit in second} == {(4,)}
    assert {fit.scored_at for fits in rounds[2:] for fit in fits} == {2}
    asked = {fit for fits in rounds for fit in fits}
    assert {fit.start for fit in asked} - {None} <= asked  # or its cost and weights would go untracked
    assert len(survivors) == len(second) // 2 and survivors[0].recipe.steps == 2 * second[0].recipe.steps
    assert router.members[0].start.data.train_snrs == (4, 8) and not router.members[0].candidate


def test_adapt_keeps_the_general_model_where_nothing_is_gained(base):
    def accuracy(fit, snr):
        return 0.6 if fit != base and snr == 4 else 0.5

    router, _ = play(Adapt(), base, accuracy)
    for each in (router, router.controls["per-SNR bias"]):
        assert [snr for snr, fits in each.votes.items() if fits != (base,)] == [4]
        assert each.votes[4][0].start == base
    assert router.controls["per-SNR bias"].votes[4][0].recipe.trains == "bias"


def test_bagging_gives_every_model_as_many_frames(base):
    router, [fits] = play(Bagging(targets=[0, 4], members=5, fraction=0.5), base, worth({}))
    assert chosen(router) == {0: (0, 2), 4: (2, 4, 6)}
    assert len({tuple(fit.data.rows("train")) for fit in router.votes[4]}) == 5
    assert {fit.train_frames for fit in fits} == {round(base.on_snr(4).train_frames / 2 + 0.01)}
    single, fair = router.controls.values()
    assert len(single.votes[4]) == 1 and len(set(fair.votes[4])) == 5 and chosen(fair)[4] == (4,)


def test_best_snr_answers_everywhere_and_single_snr_at_its_own(base):
    router, _ = play(BestSnr(), base, worth({6: 0.2}))
    assert set(chosen(router).values()) == {(6,)} and not router.routes
    router, _ = play(SingleSnr(), base, worth({}))
    assert chosen(router) == {snr: (snr,) for snr in SNRS} and router.routes


@pytest.mark.parametrize("strategy", [SnrSubset([3]), Boosting([3]), Bagging([3])])
def test_an_snr_that_the_set_lacks_is_named(base, strategy):
    with pytest.raises(UserError, match="no frames at 3 dB"):
        play(strategy, base, worth({}))
