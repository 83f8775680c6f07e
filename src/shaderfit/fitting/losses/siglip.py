"""SigLIP (Zhai et al. 2023), which puts pictures and phrases in one space."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from ...core.errors import ShaderfitError
from ...io.files import write_atomic
from .network import quickest_dtype
from .weights import SIGLIP, SIGLIP_WORDS

_SIDE, _PATCH, _LAYERS, _HEADS = 224, 16, 12, 12
# The layer whose input says most about a texture.
_MIDDLE = 8
# A phrase is padded to so many tokens with the one that ends it.
_LENGTH, _END = 64, 1
# The factor that it learnt, from cosines to logits.
_SHARPNESS = 117.3
Tensors = Mapping[str, Tensor]


class _Tower:
    """A frozen transformer. Its weights are held in bfloat16, which halves their memory."""

    def __init__(self, tensors: Tensors, device: torch.device) -> None:
        self._tensors = {name: tensor.to(device) for name, tensor in tensors.items()}
        self._device, self._dtype = device, quickest_dtype(device)

    def _get(self, name: str) -> Tensor:
        return self._tensors[name].to(self._dtype)

    def _linear(self, x: Tensor, name: str) -> Tensor:
        return functional.linear(x, self._get(f"{name}.weight").flatten(1), self._get(f"{name}.bias"))

    def _normed(self, x: Tensor, name: str) -> Tensor:
        gain, bias = self._get(f"{name}.weight"), self._get(f"{name}.bias")
        return functional.layer_norm(x, x.shape[-1:], gain, bias, 1e-6)

    def _perceptron(self, x: Tensor, name: str) -> Tensor:
        hidden = functional.gelu(self._linear(x, f"{name}.fc1"), approximate="tanh")
        return self._linear(hidden, f"{name}.fc2")

    def _attention(self, parts: Sequence[Tensor], name: str) -> Tensor:
        queries, keys, values = (part.unflatten(-1, (_HEADS, -1)).transpose(1, 2) for part in parts)
        mixed = functional.scaled_dot_product_attention(queries, keys, values)
        return self._linear(mixed.transpose(1, 2).flatten(2), f"{name}.out_proj")

    def _placed(self, x: Tensor) -> Tensor:
        return x + self._get("embeddings.position_embedding.weight")

    def _encoded(self, x: Tensor, layers: range = range(_LAYERS)) -> Tensor:
        for layer in (f"encoder.layers.{index}" for index in layers):
            normed = self._normed(x, f"{layer}.layer_norm1")
            parts = [self._linear(normed, f"{layer}.self_attn.{part}_proj") for part in "qkv"]
            x = x + self._attention(parts, f"{layer}.self_attn")
            x = x + self._perceptron(self._normed(x, f"{layer}.layer_norm2"), f"{layer}.mlp")
        return x


class Siglip(_Tower):
    """The tower for pictures, each ``(3, H, W)``."""

    def embed(self, image: Tensor) -> Tensor:
        """The unit vector of its middle square."""
        return self.look(image)[0]

    @torch.no_grad()
    def look(self, image: Tensor) -> Tensor:
        """Two unit vectors: that one, which a lone leaf can sway, and the mean of a middle layer."""
        side = min(image.shape[1:])
        for axis in (1, 2):
            image = image.narrow(axis, (image.shape[axis] - side) // 2, side)
        square = functional.interpolate(
            image[None].cpu().float().clamp(0, 1), _SIDE, mode="bicubic", antialias=True
        )
        patches = functional.pixel_unshuffle(2 * square.to(self._device, self._dtype) - 1, _PATCH)
        x = self._placed(self._linear(patches.flatten(2).mT, "embeddings.patch_embedding"))
        x = self._encoded(x, range(_MIDDLE))
        middle = self._normed(x, f"encoder.layers.{_MIDDLE}.layer_norm1")[0].float().mean(0)
        x = self._normed(self._encoded(x, range(_MIDDLE, _LAYERS)), "post_layernorm")
        weights, biases = (
            self._get(f"head.attention.in_proj_{part}").chunk(3) for part in ("weight", "bias")
        )
        parts = list(map(functional.linear, (self._get("head.probe"), x, x), weights, biases, strict=True))
        pooled = self._attention(parts, "head.attention")
        pooled = pooled + self._perceptron(self._normed(pooled, "head.layernorm"), "head.mlp")
        return functional.normalize(torch.stack([pooled.flatten().float(), middle]), dim=1).cpu()

    def chances(self, image: Tensor, phrases: Tensor) -> Tensor:
        """That of each of some embedded phrases being the one that describes the picture."""
        return (_SHARPNESS * phrases @ self.embed(image)).softmax(0)


def unlikeness(look: Tensor, other: Tensor) -> float:
    """The mean cosine distance between two results of ``Siglip.look``."""
    return 1 - float((look * other).sum(1).mean())


class _Reader(_Tower):
    """The tower for text."""

    def embed(self, words: list[int]) -> Tensor:
        padded = [*words, *[_END] * (_LENGTH - len(words))]
        x = self._tensors["embeddings.token_embedding.weight"][padded].to(self._dtype)
        last = self._encoded(self._placed(x[None]))[0, -1]
        return functional.normalize(
            self._linear(self._normed(last, "final_layer_norm"), "head").float(), dim=0
        )


def load_siglip(device: torch.device) -> Siglip:
    """Loaded once. Raises ``NoWeightsError`` where its weights cannot be had."""
    return _load(SIGLIP.locate(), device)


@lru_cache(maxsize=1)
def _load(path: Path, device: torch.device) -> Siglip:
    return Siglip(_kept("vision", lambda: SIGLIP.read(path, "vision_model.", torch.bfloat16)), device)


def embed_phrases(phrases: Sequence[str]) -> Tensor:
    """A unit vector for each, which are in lower case. Raises ``NoWeightsError`` as ``load_siglip`` does."""

    def embedded() -> Tensors:
        from sentencepiece import SentencePieceProcessor

        splitter = SentencePieceProcessor(
            model_proto=SIGLIP_WORDS.checked(SIGLIP_WORDS.locate()).read_bytes()
        )
        reader = _Reader(SIGLIP.read(SIGLIP.locate(), "text_model.", torch.bfloat16), torch.device("cpu"))
        return {"phrases": torch.stack([reader.embed(splitter.encode(phrase)) for phrase in phrases])}

    return _kept(hashlib.sha256("\n".join(phrases).encode()).hexdigest()[:16], embedded)["phrases"]


def _kept(name: str, make: Callable[[], Tensors]) -> Tensors:
    """Tensors that take seconds to make from the weights, kept in the Hub's cache if that can be written."""
    from huggingface_hub.constants import HF_ASSETS_CACHE
    from safetensors import SafetensorError
    from safetensors.torch import load_file, save

    path = Path(HF_ASSETS_CACHE, "shaderfit", SIGLIP.revision, f"{name}.safetensors")
    with suppress(OSError, SafetensorError):
        return load_file(path)
    tensors = dict(make())
    with suppress(OSError, ShaderfitError):
        write_atomic(path, save(tensors))
    return tensors
