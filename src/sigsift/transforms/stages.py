"""The steps of a transform. Each maps float32 frames (batch, 2, length) to frames, in real arithmetic."""

import torch
from torch import Tensor, nn

TINY = 1e-30
MATRIX_LENGTH = 256  # a DFT's matrix grows with the square of the length


class UnitPower(nn.Module):
    """Scale each frame to a mean |x|² of one. Silence stays silence."""

    def forward(self, frames: Tensor) -> Tensor:
        # Dividing by the peak first keeps the squares within float32 at any gain.
        frames = frames / frames.abs().amax((1, 2), keepdim=True).clamp_min(TINY)
        return frames * (2 * frames.square().mean((1, 2), keepdim=True)).clamp_min(TINY).rsqrt()


class Spectrum(nn.Module):
    """The unitary DFT with no window, shifted so that the lowest frequency comes first.

    For short frames it is a matrix product, because compilers and ONNX runtimes all have a fast one.
    """

    matrix: Tensor | None

    def __init__(self, length: int, *, inverse: bool = False) -> None:
        super().__init__()
        self.length, self.inverse, matrix = length, inverse, None
        if length <= MATRIX_LENGTH:
            impulses = torch.eye(2 * length, dtype=torch.float64).unflatten(1, (2, length))
            matrix = self._fft(impulses).flatten(1).float()
        self.register_buffer("matrix", matrix, persistent=False)

    def forward(self, frames: Tensor) -> Tensor:
        if self.matrix is None:
            return self._fft(frames)
        return (frames.flatten(-2) @ self.matrix).reshape_as(frames)

    def _fft(self, frames: Tensor) -> Tensor:
        before, after = (-(self.length // 2), 0) if self.inverse else (0, self.length // 2)
        samples = torch.view_as_complex(frames.roll(before, 2).transpose(1, 2).contiguous())
        transformed = (torch.fft.ifft if self.inverse else torch.fft.fft)(samples, norm="ortho")
        return torch.view_as_real(transformed).transpose(1, 2).roll(after, 2)


class Polar(nn.Module):
    """Amplitude, and phase in radians."""

    def forward(self, frames: Tensor) -> Tensor:
        real, imaginary = frames.unbind(1)
        return torch.stack([frames.square().sum(1).sqrt(), torch.atan2(imaginary, real)], 1)


class Keep(nn.Module):
    """Keep the same positions of every frame."""

    positions: Tensor

    def __init__(self, positions: Tensor) -> None:
        super().__init__()
        self.register_buffer("positions", positions)

    def forward(self, frames: Tensor) -> Tensor:
        return frames.index_select(2, self.positions)


class KeepLargest(nn.Module):
    """Keep each frame's `count` largest magnitudes, in their original order."""

    def __init__(self, count: int) -> None:
        super().__init__()
        self.count = count

    def forward(self, frames: Tensor) -> Tensor:
        positions = frames.square().sum(1, keepdim=True).topk(self.count).indices.sort().values
        return frames.gather(2, positions.expand(-1, 2, -1))


class Fitted(nn.Module):
    """A stage that learns statistics from training frames, and keeps them as buffers."""

    def fit(self, frames: Tensor) -> None:
        raise NotImplementedError


class Standardise(Fitted):
    """Give each of the two components zero mean and unit variance over the training frames."""

    mean: Tensor
    deviation: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(2, 1))
        self.register_buffer("deviation", torch.ones(2, 1))

    def fit(self, frames: Tensor) -> None:
        deviation, mean = torch.std_mean(frames.double(), (0, 2))
        self.mean.copy_(mean[:, None])
        self.deviation.copy_(deviation.where(deviation > 0, 1)[:, None])

    def forward(self, frames: Tensor) -> Tensor:
        return (frames - self.mean) / self.deviation


class Pca(Fitted):
    """The 2 × `count` leading principal scores of both components joined: centred, not whitened."""

    mean: Tensor
    axes: Tensor

    def __init__(self, length: int, count: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(2 * length))
        self.register_buffer("axes", torch.eye(2 * length, 2 * count))

    def fit(self, frames: Tensor) -> None:
        joined = frames.flatten(1).double()
        axes = torch.linalg.eigh(joined.T.cov(correction=0)).eigenvectors.flip(1)[:, : self.axes.shape[1]]
        largest = axes.gather(0, axes.abs().argmax(0, keepdim=True))
        self.mean.copy_(joined.mean(0))
        self.axes.copy_(axes * largest.sign())  # an eigenvector's sign is otherwise arbitrary

    def forward(self, frames: Tensor) -> Tensor:
        return torch.unflatten((frames.flatten(1) - self.mean) @ self.axes, 1, (2, -1))
