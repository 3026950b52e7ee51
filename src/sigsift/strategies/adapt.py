"""One general model, specialised cheaply for each SNR."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sigsift.errors import check_number
from sigsift.strategies.strategy import Router, Strategy, fine_tune, neighbourhood, targets_of
from sigsift.training.fit import Fit
from sigsift.training.search import Search, together

BIAS_RATE = 0.05
BIAS_STEPS = 30


@dataclass(frozen=True)
class Adapt(Strategy):
    """The control only shifts the frozen general model's logits, by a bias for each SNR."""

    targets: Sequence[float] | None = None
    steps: int = 60
    rate: float = 0.5
    """The fine-tunes' learning rate, as a share of the recipe's."""
    neighbours: int = 0
    """SNRs on either side of the target that its fine-tune also trains on."""

    def __post_init__(self) -> None:
        check_number("strategy.steps", self.steps, whole=True)
        check_number("strategy.rate", self.rate)
        check_number("strategy.neighbours", self.neighbours, least=0, whole=True)

    def search(self, base: Fit) -> Search[Router]:
        targets = targets_of(base, self.targets)
        yield [base]
        # Many passes over one SNR's few frames would learn them by heart, whatever the recipe.
        rolled = replace(base, recipe=replace(base.recipe, roll=True))
        around = {snr_db: neighbourhood(base, snr_db, self.neighbours) for snr_db in targets}
        tuned = {
            snr_db: fine_tune(rolled, base, snrs, self.steps, self.rate) for snr_db, snrs in around.items()
        }
        shifted = {snr_db: _shifted(base, snr_db) for snr_db in targets}
        router, control = yield from together([_where_better(base, tuned), _where_better(base, shifted)])
        return replace(router, hedges=True, controls={"per-SNR bias": control})


def _shifted(base: Fit, snr_db: float) -> Fit:
    fit = fine_tune(base, base, [snr_db], BIAS_STEPS, 1)
    bias = replace(
        fit.recipe, trains="bias", learning_rate=BIAS_RATE, recurrent_learning_rate=None, weight_decay=0.0
    )
    return replace(fit, recipe=bias)


def _where_better(general: Fit, specialists: dict[float, Fit]) -> Search[Router]:
    """Each SNR's specialist, or the general model where validation shows no gain."""
    specialists = {snr_db: replace(fit, scored_at=snr_db) for snr_db, fit in specialists.items()}
    before, *after = yield [general, *specialists.values()]
    return Router.each(
        {
            snr_db: fit if record.accuracy(snr_db) > before.accuracy(snr_db) else general
            for (snr_db, fit), record in zip(specialists.items(), after, strict=True)
        }
    )
