"""Our own network, for modulations and channels alike."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from sigsift.errors import UserError, check_number
from sigsift.models.classifier import Classifier, Task
from sigsift.models.layers import AsChannels, Flatten
from sigsift.transforms.stages import Spectrum

BANDS = 32  # the spectrum branch's resolution, at any frame length
BAND_FEATURES = 64
HIDDEN = 128
TINY = {"widths": [32, 48], "depth": 1, "stride": 4}  # the options of siftnet_tiny


class SiftNet(Classifier):
    """A strided trunk whose features are pooled over time, so its size ignores the frame length.

    Each of `widths` is a stage: a strided convolution (by `stride`, then by two) and `depth` residual ones.
    Where classes differ by frequency, or the transform gives a spectrum, a second branch reads that.
    """

    def __init__(
        self, task: Task, widths: Sequence[int] = (32, 48, 64), depth: int = 2, stride: int = 2
    ) -> None:
        super().__init__(task)
        if not (isinstance(widths, list | tuple) and widths):
            raise UserError(f"model.widths is {widths!r}. Give a list, as in model.widths=[64,96].")
        for width in widths:
            check_number("Each of model.widths", width, whole=True)
        check_number("model.depth", depth, least=0, whole=True)
        check_number("model.stride", stride, whole=True)
        body, features = _trunk(widths, depth, stride), 2 * widths[-1]
        spectral = any(isinstance(stage, Spectrum) for stage in self.front)
        if spectral or task.card.domain == "frequency":
            body, features = nn.Sequential(BothDomains(body, self.length, spectral)), features + BAND_FEATURES
        self.network = body.extend(
            [nn.Linear(features, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, self.class_count)]
        )


class Features(nn.Module):
    """I and Q, the amplitude and its logarithm, and the phase advance over one and over four samples."""

    COUNT = 8

    def forward(self, frames: Tensor) -> Tensor:
        i, q = frames.unbind(1)
        amplitude = (i * i + q * q).sqrt()
        features = [i, q, amplitude, (amplitude + 0.05).log()]
        scale = (amplitude + 0.03).rsqrt()  # so that a product of two samples grows like one
        i, q = i * scale, q * scale
        for lag in (1, 4):
            past_i, past_q = i.roll(lag, 1), q.roll(lag, 1)
            features += [i * past_i + q * past_q, q * past_i - i * past_q]
        return torch.stack(features, 1)


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.branch = _layer(width, width, stride=1)

    def forward(self, features: Tensor) -> Tensor:
        change: Tensor = self.branch(features)
        return features + change


class Moments(nn.Module):
    """Each channel's mean and standard deviation over time."""

    def forward(self, features: Tensor) -> Tensor:
        sequence = features.permute(0, 2, 3, 1).flatten(1, 2)
        mean = sequence.mean(1, keepdim=True)
        deviation = sequence - mean
        return torch.cat([mean[:, 0], ((deviation * deviation).mean(1) + 1e-3).sqrt()], 1)


class BothDomains(nn.Module):
    """The trunk on the frame, joined by a branch on its spectrum, which keeps each feature's frequency."""

    def __init__(self, trunk: nn.Module, length: int, spectral: bool) -> None:
        super().__init__()
        self.trunk, self.spectral = trunk, spectral
        self.other_domain = Spectrum(length, inverse=spectral)
        stride = -(-length // BANDS)
        dense = nn.Linear(8 * -(-length // stride), BAND_FEATURES)
        self.bands = nn.Sequential(
            AsChannels(), _layer(3, 8, stride, reach=stride), Flatten(), dense, nn.ReLU()
        )

    def forward(self, inputs: Tensor) -> Tensor:
        with torch.autocast(inputs.device.type, enabled=False):
            other = self.other_domain(inputs)
        frames, spectrum = (other, inputs) if self.spectral else (inputs, other)
        magnitude = spectrum.square().sum(1, keepdim=True).sqrt()
        return torch.cat([self.trunk(frames), self.bands(torch.cat([spectrum, magnitude], 1))], 1)


def _trunk(widths: Sequence[int], depth: int, stride: int) -> nn.Sequential:
    trunk = nn.Sequential(
        Features(), AsChannels(), _layer(Features.COUNT, widths[0], stride, reach=stride + 1)
    )
    for index, width in enumerate(widths):
        if index:
            trunk.append(_layer(widths[index - 1], width, stride=2))
        trunk.extend(Residual(width) for _ in range(depth))
    return trunk.append(Moments())


def _layer(inputs: int, outputs: int, stride: int, reach: int = 2) -> nn.Sequential:
    conv = nn.Conv2d(inputs, outputs, (1, 2 * reach + 1), (1, stride), (0, reach), bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))
