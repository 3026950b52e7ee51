"""Several classifiers that answer as one, each at its own SNRs."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial, reduce

import torch
from torch import Tensor, nn

from sigsift.models.classifier import Classifier, Task

UNLIKELY = 0.01  # of the likeliest SNR's probability

Ask = Callable[[str, Tensor], Tensor]
"""A member's probabilities (batch, classes), which need be right only where a mask (batch,) is set."""


class RoutedClassifier(nn.Module):
    """Raw frames (batch, 2, samples) → class probabilities (batch, classes).

    `votes` names, for each SNR, the members that answer there. The estimator's classes are those SNRs.
    """

    def __init__(
        self,
        members: dict[str, Classifier],
        votes: dict[float, tuple[str, ...]],
        estimator: Classifier | None,
        hedge: str | None = None,
    ) -> None:
        super().__init__()
        self.members, self.votes, self.estimator = nn.ModuleDict(members), votes, estimator
        self.hedge = hedge
        self.task: Task = next(iter(members.values())).task

    def forward(self, frames: Tensor, snr_weights: Tensor | None = None) -> Tensor:
        """Weigh the SNRs by `snr_weights` (batch, SNRs), or else by the estimator."""
        if self.estimator is None:
            return vote([member(frames).softmax(1) for member in self.members.values()])
        if snr_weights is None:
            snr_weights = self.estimator(frames).softmax(1)
        return mix(partial(self._ask, frames), list(self.votes.values()), snr_weights, self.hedge)

    def _ask(self, frames: Tensor, key: str, needed: Tensor) -> Tensor:
        rows = needed.nonzero()[:, 0]
        answers = frames.new_zeros(frames.shape[0], len(self.task.classes))
        if torch.compiler.is_exporting() or len(rows):  # an exported graph makes this choice for itself
            answers[rows] = self.members[key](frames[rows]).softmax(1)
        return answers


def vote(answers: Sequence[Tensor]) -> Tensor:
    """Probabilities whose maximum is the majority's class, with ties broken by summed probability."""
    if len(answers) == 1:
        return answers[0]
    stacked = torch.stack(list(answers))
    classes = torch.arange(stacked.shape[2], device=stacked.device)
    ballots = (stacked.argmax(2, keepdim=True) == classes).sum(0)
    return (ballots + stacked.mean(0)) / (len(answers) + 1)


def mix(ask: Ask, votes: Sequence[tuple[str, ...]], snr_weights: Tensor, hedge: str | None = None) -> Tensor:
    """Σ p(SNR | frame) · p(class | frame, SNR), where `votes` holds each SNR's members.

    Unlikely SNRs are left out, so a frame passes through few members. The member `hedge` takes the share
    that the likeliest SNR lacks of certainty.
    """
    certainty = snr_weights.amax(1, keepdim=True)
    # They fade out, so that rounding cannot make the answer jump.
    weights = torch.minimum(snr_weights, 2 * (snr_weights - UNLIKELY * certainty).relu())
    weights = weights / weights.sum(1, keepdim=True)
    shares: dict[tuple[str, ...], Tensor] = {(hedge,): 1 - certainty} if hedge else {}
    for keys, share in zip(votes, (weights * certainty if hedge else weights).split(1, 1), strict=True):
        shares[keys] = shares[keys] + share if keys in shares else share
    answers = {
        key: ask(key, _total(share for keys, share in shares.items() if key in keys)[:, 0] > 0)
        for key in dict.fromkeys(key for keys in shares for key in keys)
    }
    return _total(share * vote([answers[key] for key in keys]) for keys, share in shares.items())


def _total(terms: Iterable[Tensor]) -> Tensor:
    return reduce(torch.add, terms)


def pool_snr(logits: Tensor, frames: int) -> Tensor:
    """The distribution over SNRs, from the estimator's logits for a frame and the `frames` − 1 before it."""
    evidence = nn.functional.pad(logits.log_softmax(1).double().cumsum(0), (0, 0, frames, 0))
    return (evidence[frames:] - evidence[:-frames]).softmax(1).float()
