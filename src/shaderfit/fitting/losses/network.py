"""ResNet-18. The perceptual loss compares its first three stages, and composing its last one too."""

from functools import lru_cache
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from .weights import RESNET, NoWeightsError

# ImageNet's mean and deviation, which the network was trained on.
_MEAN, _DEVIATION = 0.45, 0.226


class Network:
    """Frozen convolutions, with their batch norms folded in."""

    def __init__(self, tensors: dict[str, Tensor], device: torch.device, dtype: torch.dtype) -> None:
        self._dtype = dtype
        self._classifier = tensors["fc.weight"].to(device), tensors["fc.bias"].to(device)
        self._layers: dict[str, tuple[Tensor, Tensor]] = {}
        for key, kernel in tensors.items():
            if kernel.dim() != 4:
                continue
            name = key.removesuffix(".weight")
            norm = name.replace("conv", "bn").replace("downsample.0", "downsample.1")
            gain = tensors[f"{norm}.weight"] * (tensors[f"{norm}.running_var"] + 1e-5).rsqrt()
            bias = tensors[f"{norm}.bias"] - tensors[f"{norm}.running_mean"] * gain
            kernel = kernel * gain[:, None, None, None]
            if name == "conv1":
                # As a 4 × 4 convolution over 2 × 2 blocks, its gradient takes half as long.
                kernel = functional.pixel_unshuffle(functional.pad(kernel, (1, 0, 1, 0)), 2)
            self._layers[name] = _channels_last(kernel.to(device, dtype)), bias.to(device, dtype)

    def __call__(self, images: Tensor, stages: int = 3) -> list[Tensor]:
        """The features of ``(B, 3, H, W)`` after the stem and after each stage, in the pictures' dtype."""
        rows, columns = images.shape[-2:]
        padded = functional.pad((images - _MEAN) / _DEVIATION, (4, 2 + columns % 2, 4, 2 + rows % 2))
        stem = functional.conv2d(
            _channels_last(functional.pixel_unshuffle(padded, 2).to(self._dtype)), *self._layers["conv1"]
        )
        x = functional.max_pool2d(stem, 3, 2, 1).relu()
        features = [x]
        for stage in range(1, stages + 1):
            for block in (0, 1):
                name, halves = f"layer{stage}.{block}", stage > 1 and block == 0
                change = self._convolve(
                    self._convolve(x, f"{name}.conv1", 1 + halves).relu_(), f"{name}.conv2"
                )
                x = change.add_(self._convolve(x, f"{name}.downsample.0", 2) if halves else x).relu_()
            features.append(x)
        return [feature.to(images.dtype) for feature in features]

    def classes(self, features: Tensor) -> Tensor:
        """The probability of each of ImageNet's classes, from the last stage's mean ``(B, 512)``."""
        return functional.linear(features, *self._classifier).softmax(-1)

    def _convolve(self, x: Tensor, name: str, stride: int = 1) -> Tensor:
        kernel, bias = self._layers[name]
        return functional.conv2d(x, kernel, bias, stride, kernel.shape[-1] // 2)


def load_network(device: torch.device, dtype: torch.dtype = torch.float32) -> Network:
    """The network, loaded once. Raises ``NoWeightsError`` where its weights cannot be had."""
    return _load(RESNET.locate(), device, dtype)


def has_network(device: torch.device) -> bool:
    """Load it now, if it can be had."""
    try:
        return bool(load_network(device, quickest_dtype(device)))
    except NoWeightsError:
        return False


def quickest_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 on a CPU that has instructions for it, where the network then takes about half the time."""
    return torch.bfloat16 if device.type == "cpu" and torch.cpu._is_avx512_bf16_supported() else torch.float32


@lru_cache(maxsize=2)
def _load(path: Path, device: torch.device, dtype: torch.dtype) -> Network:
    # Tensors made in inference mode could not serve a later call that wants gradients.
    with torch.inference_mode(False):
        return Network(RESNET.read(path), device, dtype)


def _channels_last(tensor: Tensor) -> Tensor:
    return tensor.contiguous(memory_format=torch.channels_last)
