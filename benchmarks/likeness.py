"""How alike two textures look, by DINOv2 (Oquab et al. 2023). It judges, and takes no part in any fit."""

from functools import cache

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
WIDTH, HEADS, LAYERS, PATCH, SIDE = 384, 6, 12, 14, 224
IMAGENET = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]


@cache
def network() -> tuple[dict[str, Tensor], nn.Module]:
    """The weights, and the blocks as torch's own, with each layer scale folded into the layer before it."""
    weights = load_file(hf_hub_download("facebook/dinov2-small", "model.safetensors", revision=REVISION))
    blocks = []
    for index in range(LAYERS):
        state = {}
        for part in ("weight", "bias"):
            own = {
                key.removeprefix(f"encoder.layer.{index}.").removesuffix(f".{part}"): value
                for key, value in weights.items()
            }
            first, second = (own[f"layer_scale{number}.lambda1"] for number in (1, 2))
            inputs = [own[f"attention.attention.{name}"] for name in ("query", "key", "value")]
            state |= {
                f"self_attn.in_proj_{part}": torch.cat(inputs),
                f"self_attn.out_proj.{part}": (own["attention.output.dense"].t() * first).t(),
                f"linear1.{part}": own["mlp.fc1"],
                f"linear2.{part}": (own["mlp.fc2"].t() * second).t(),
                f"norm1.{part}": own["norm1"],
                f"norm2.{part}": own["norm2"],
            }
        blocks.append(nn.TransformerEncoderLayer(WIDTH, HEADS, 4 * WIDTH, 0.0, "gelu", 1e-6, True, True))
        blocks[-1].load_state_dict(state)
    return weights, nn.Sequential(*blocks).eval()


@torch.no_grad()
def mean_token(image: Tensor) -> Tensor:
    """Over the patches of the middle square of ``(3, H, W)``."""
    (weights, blocks), side = network(), min(image.shape[1:])
    for axis in (1, 2):
        image = image.narrow(axis, (image.shape[axis] - side) // 2, side)
    image = functional.interpolate(image[None, :3].clamp(0, 1), SIDE, mode="bilinear", antialias=True)
    projection = (weights[f"embeddings.patch_embeddings.projection.{part}"] for part in ("weight", "bias"))
    patches = functional.conv2d((image - IMAGENET[0]) / IMAGENET[1], *projection, stride=PATCH)
    positions = weights["embeddings.position_embeddings"][0]
    grid = positions[1:].T.unflatten(1, (round((len(positions) - 1) ** 0.5), -1))
    patches = patches + functional.interpolate(grid[None], SIDE // PATCH, mode="bicubic")
    tokens = torch.cat([weights["embeddings.cls_token"][0] + positions[:1], patches[0].flatten(1).T])
    last = weights["layernorm.weight"], weights["layernorm.bias"]
    return functional.layer_norm(blocks(tokens[None])[0, 1:], (WIDTH,), *last, 1e-6).mean(0)


def likeness(first: Tensor, second: Tensor) -> float:
    """From 0.8, two pictures look like one material."""
    return float(functional.cosine_similarity(mean_token(first), mean_token(second), 0))


def close_up(first: Tensor, second: Tensor) -> float:
    """The mean likeness of their quarters."""
    quarters = (
        [part for half in image.chunk(2, 1) for part in half.chunk(2, 2)] for image in (first, second)
    )
    return sum(map(likeness, *quarters, strict=True)) / 4
