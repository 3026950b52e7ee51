"""Layers that several architectures share.

Convolutions are 2-D and channels-last throughout, since only those reach the fast kernels.
"""

import math

import torch
from torch import Tensor, nn

from sigsift.errors import UserError, check_number
from sigsift.models.precision import has_bf16

IMAGE_ROWS = 16


class AsChannels(nn.Module):
    """(batch, channels, time) → (batch, channels, 1, time)"""

    def forward(self, frames: Tensor) -> Tensor:
        return frames.transpose(1, 2).contiguous().unsqueeze(1).permute(0, 3, 1, 2)


class AsRows(nn.Module):
    """(batch, 2, time) → (batch, 1, 2, time), with I and Q as the rows of an image."""

    def forward(self, frames: Tensor) -> Tensor:
        return frames.contiguous().unsqueeze(3).permute(0, 3, 1, 2)


class AsSequence(nn.Module):
    """(batch, channels, 1, time) → (batch, time, channels)"""

    def forward(self, features: Tensor) -> Tensor:
        return features.permute(0, 2, 3, 1).flatten(1, 2)


class Flatten(nn.Module):
    """Flatten in memory order, which copies nothing."""

    def forward(self, features: Tensor) -> Tensor:
        return features.permute(0, 2, 3, 1).flatten(1)


class Dropout(nn.Dropout):
    """Dropout that cuts four masks from each random word on a CPU, where drawing them is the main cost."""

    def __init__(self, share: float) -> None:
        check_number("model.dropout", share, least=0, most=0.99)
        super().__init__(share)

    def forward(self, features: Tensor) -> Tensor:
        if features.is_cuda or not (self.training and self.p):
            return super().forward(features)
        words = torch.empty(features.numel() // 4 + 1, dtype=torch.int64).random_(-(2**63), None)
        strides = torch.empty_like(features).stride()
        draws, edge = (
            words.view(torch.int16).as_strided(features.shape, strides),
            round((self.p - 0.5) * 65534),
        )
        kept = draws.clamp_(edge, edge + 1).sub_(
            edge
        )  # ones and zeros, far sooner than a comparison gives them
        return features * kept.to(features.dtype).div_(1 - self.p)


class MaxOfPairs(nn.Module):
    """Max-pooling by two over time. On a CPU, torch's own takes a fifth of a ResNet's step."""

    def forward(self, features: Tensor) -> Tensor:
        if features.is_cuda or features.is_mkldnn:
            return nn.functional.max_pool2d(features, (1, 2), (1, 2))
        pairs = features.permute(0, 2, 3, 1)[:, :, : features.shape[3] // 2 * 2].unflatten(2, (-1, 2))
        even, odd = (half.contiguous() for half in pairs.unbind(3))
        # The gradient of a ReLU is one pass, and that of a maximum is several.
        larger = odd + (even - odd).relu_() if self.training else torch.maximum(even, odd)
        return larger.permute(0, 3, 1, 2)


class Recurrent(nn.Module):
    """An LSTM or GRU over (batch, time, features), giving every output or only the last."""

    def __init__(self, kind: type[nn.LSTM | nn.GRU], inputs: int, width: int, *, last: bool = False) -> None:
        super().__init__()
        self.cell, self.last = kind(inputs, width, batch_first=True), last

    def forward(self, sequence: Tensor) -> Tensor:
        if sequence.is_cuda:  # autocast may hand cuDNN float16, whose gradients underflow
            with torch.autocast("cuda", enabled=False):
                outputs: Tensor = self.cell(sequence.float())[0]
        else:
            outputs = self.cell(sequence)[0]
        return outputs[:, -1] if self.last else outputs


class TimeConv(nn.Conv2d):
    """A convolution over time that keeps the length. The kernel is odd."""

    def __init__(self, inputs: int, outputs: int, kernel: int) -> None:
        super().__init__(inputs, outputs, (1, kernel), padding=(0, kernel // 2))

    def forward(self, features: Tensor) -> Tensor:
        if not features.is_mkldnn:
            return super().forward(features)
        weight = self.weight.to(features.dtype, memory_format=torch.contiguous_format)
        return torch.mkldnn_convolution(
            features, weight, self.bias, (0, weight.shape[3] // 2), (1, 1), (1, 1), 1
        )


class OneDnnLayout(nn.Sequential):
    """Layers that train in oneDNN's own layout on a CPU with bf16, where its batch norm is thrice as fast."""

    def forward(self, features: Tensor) -> Tensor:
        suits = features.is_cpu and torch.is_autocast_enabled("cpu") and has_bf16(features.device)
        # oneDNN has no gradient for a batch norm whose statistics are fixed.
        if suits and all(layer.training for layer in self.modules()):
            # Several frames go in as the rows of one image, so that each call of a kernel has more to do.
            images = features[:, :, 0].unflatten(0, (-1, math.gcd(len(features), IMAGE_ROWS))).transpose(1, 2)
            features = images.bfloat16().contiguous().to_mkldnn()
        for layer in self:
            features = layer(features)
        if features.is_mkldnn:
            return features.to_dense().transpose(1, 2).flatten(0, 1).unsqueeze(2)
        return features


def shortened(length: int, lost: int) -> int:
    """The length that is left after unpadded convolutions."""
    if length <= lost:
        raise UserError(
            f"This model needs at least {lost + 1} samples, and gets {length}. "
            "Keep more of each frame, or use a ResNet or siftnet."
        )
    return length - lost
