"""A run before it is trained, and the fits that it needs beside its strategy's."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from sigsift.data.filters import SnrAsClass
from sigsift.errors import UserError
from sigsift.files import digest
from sigsift.models.architecture import Architecture
from sigsift.models.recipe import FAST
from sigsift.models.siftnet import TINY, SiftNet
from sigsift.source import NOT_DECIDING, code_digest
from sigsift.strategies.strategy import Router, Strategy
from sigsift.training.fit import Fit
from sigsift.training.search import Search
from sigsift.transforms.transform import Transform
from sigsift.workflows.output import Output

ESTIMATOR_EPOCHS, ESTIMATOR_STEPS = 10, 3000  # whichever is less


@dataclass(frozen=True)
class Routing:
    router: Router
    general: Fit | None
    estimator: Fit | None


@dataclass(frozen=True)
class Plan:
    base: Fit
    strategy: Strategy
    out: str | Path | None = None
    """By default a folder under outputs/, named after the run."""
    baseline: bool = True
    """Whether a run that routes by SNR also trains the all-SNR model, to be compared with."""
    name: str = ""
    choices: dict[str, str] = field(default_factory=dict)
    overrides: list[str] = field(default_factory=list)
    config: dict[str, Any] = field(default_factory=dict)
    """Saved as config.yaml and sent to W&B."""

    @property
    def title(self) -> str:
        parts = self.base.data.card.name, self.base.model.kind.__name__, type(self.strategy).__name__
        return self.name or " ".join(parts)

    @cached_property
    def output(self) -> Output:
        code = code_digest(type(self.strategy), skip=("sigsift.training", *NOT_DECIDING))
        options = repr(sorted(vars(self.strategy).items()))
        identity = digest([self.base.key, type(self.strategy).__name__, options, code, self.baseline])
        folder = (
            self.out or Path("outputs") / f"{folder_name('-'.join(self.title.split()[:3]))}-{identity[:8]}"
        )
        return Output(Path(folder).expanduser(), identity)

    def check(self) -> None:
        """Find what mistakes can be found before anything trains."""
        self.output.check_writable()
        if len(self.base.data.classes) < 2:
            raise UserError(f"{self.base.data.card.name} has only one class. A classifier needs two or more.")
        self.base.data.rows("train")

    def search(self) -> Search[Routing]:
        router = yield from self.strategy.search(self.base)
        if not isinstance(router, Router):
            raise UserError(f"{type(self.strategy).__name__}.search must return a Router.")
        routes = router.routes and len(self.base.data.snrs) > 1
        if not routes and len(router.members) == 1:
            routing = Routing(router, router.members[0], None)
        else:
            general = self.base if self.baseline or router.hedges or self.base in router.members else None
            routing = Routing(router, general, self._estimator() if routes else None)
        tested = [fit for each in (router, *router.controls.values()) for fit in each.members]
        yield [*tested, *router.matrix.values(), *filter(None, [routing.general, routing.estimator])]
        return routing

    def _estimator(self) -> Fit:
        epochs = min(ESTIMATOR_EPOCHS, self.base.recipe.max_epochs or ESTIMATOR_EPOCHS)
        # The seam of a rolled frame would pass for noise.
        recipe = replace(FAST, steps=ESTIMATOR_STEPS, max_epochs=epochs, roll=False)
        tiny = Architecture(SiftNet, **TINY)
        return Fit(SnrAsClass(self.base.data.dataset), tiny, Transform(domain="time"), recipe, self.base.seed)


def folder_name(text: str) -> str:
    """Text as one short, harmless part of a path."""
    name = re.sub(r"[^\w.=+-]+", "-", text).strip("-.")
    return (
        name
        if len(name.encode()) <= 120
        else f"{name.encode()[:110].decode(errors='ignore')}-{digest(text)[:8]}"
    )
