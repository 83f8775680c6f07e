"""Height and roughness: started from a target's maps, or guessed from the trained colour."""

import itertools
import math

import torch
from torch import Tensor

from ..core.channels import DEPTH
from .layers import HEIGHT, ROUGHNESS, SURFACE, Layers
from .naming import kind_of
from .picture import Picture, slopes
from .start import Design

# Central differences cannot see finer noise than this, so it would steepen a larger export unchecked.
_FINEST = 2.0
# A layer's level is trained in steps that give the target's slope over this many pixels.
_STEP = 4.0
# What lies low or stands out whatever its colour. Other kinds are high where they are light.
_SIGNS = {"cracks": -1, "furrows": -1} | dict.fromkeys(
    ("stones", "pebbles", "grit", "chips", "stalks", "leaves"), 1
)
# How much of a kind's effect on the lightness is taken for relief. The rest is pigment or light.
_RELIEF = {"facets": 0.0, "motif": 0.0, "odd_pieces": 0.0, "edges": 0.0, "veins": 0.3, "rings": 0.5}
# The slope of matter for a unit of the picture's relative change in lightness from pixel to pixel.
_SLOPE, _STEEPEST = 3.0, 0.45
# Fields larger than this many pixels are the broad part of a height.
_BROAD = 12.0
# Beside the log of the tilt's error: the cost of all the height being clipped, and of the log of a gain.
_CLIPPING, _CHANGE = 2.0, 0.15
# The widest repeat of a weave, in pixels.
_WEAVE = 48.0
_MOST_TERMS = 14
_ROUGH = 0.74
# Pieces get their whole depth with this much evidence, or if they give this share of the variance.
_CLEAR_LAYOUT, _PLAIN_PIECES = 0.4, 0.35


def start_from_maps(design: Design, fields: Tensor) -> None:
    """Give the maps that the target has their units, their structure, and noise of their spectrum."""
    picture, layers = design.picture, design.layers
    usable = fields.new_tensor([field.size >= _FINEST for field in layers.fields])
    for row, known in enumerate((picture.height, picture.roughness)):
        if known is None:
            continue
        deviation, layers.middles[row] = torch.std_mean(known[0, picture.shown])
        layers.units[row] = layers.level_units[row] = deviation + 1e-5
        layers.kept[HEIGHT + row] = layers.kept[0] * (usable if row == 0 else 1.0)
        if row == 0:
            slope = _rms(slopes(known)) + 1e-7
            layers.units[row] = (slope / _slopes_of(fields)).clamp(max=float(deviation) + 1e-5)
            layers.level_units[row] = torch.minimum(_STEP * slope, deviation + 1e-5)
        rest = _regress(design, row, known)
        noises = [
            i for i, field in enumerate(layers.fields) if field.group == "x" and layers.kept[HEIGHT + row, i]
        ]
        spectra = torch.stack([torch.from_numpy(picture.bands(fields[i, None])) for i in noises]).numpy()
        strengths = fields.new_tensor(picture.bands.strengths(spectra, picture.bands(rest)))
        layers.weights.data[HEIGHT + row, noises] += strengths / layers.units[row, noises]


def _regress(design: Design, row: int, known: Tensor) -> Tensor:
    """Lay the part of a map that follows the located pieces, and return the rest."""
    layers, structure, look = design.layers, design.structure, design.look
    if structure is None or structure.found is None or look is None:
        return known
    canvas = design.picture.canvas(0)
    canvas.known[structure.piece] = structure.found
    own = [
        i
        for i, field in enumerate(look.fields.values())
        if field.kind in ("edges", "profile") and layers.kept[0, i]
    ]
    fixed = [index for index, role in enumerate(layers.roles) if role]
    drawn = [i for i, field in enumerate(look.fields.values()) if field.kind != "odd_pieces"]
    with torch.no_grad():
        masks = layers(layers.draw_fields(canvas, drawn), drawn).masks[fixed]
    terms = torch.cat([layers.draw_fields(canvas, own), masks]).flatten(1)
    means = terms.mean(1)
    terms = terms - means[:, None]
    normal = (terms @ terms.T / terms.shape[1]).cpu()
    moments = (terms @ (known.flatten() - known.mean()) / terms.shape[1]).cpu()
    weights = torch.linalg.solve(normal + (0.02 * normal.diag() + 1e-8).diag(), moments).to(known)
    layers.weights.data[HEIGHT + row, own] = weights[: len(own)] / layers.units[row, own]
    layers.levels.data[row, [1 + index for index in fixed]] = weights[len(own) :] / layers.level_units[row]
    layers.levels.data[row, 0] = -(weights @ means) / layers.level_units[row, 0]
    rest: Tensor = known - (weights @ terms).view_as(known)
    return rest


@torch.no_grad()
def complete(design: Design, fields: Tensor, which: list[int]) -> None:
    """Give the maps the target's mean roughness and its normals' mean tilt, or guess them."""
    picture, layers = design.picture, design.layers
    if picture.roughness is not None:
        layers.middles[1] += (
            picture.roughness[0, picture.shown].mean() - layers(fields, which).surface[1].mean()
        )
    if picture.tilt is not None:
        _match_tilt(layers, fields, which, picture.tilt)
    _guess(design, fields, which)


def _match_tilt(layers: Layers, fields: Tensor, which: list[int], tilt: float) -> None:
    """Scale the broad and the fine part of the height. Only the fine part can be steep and stay in range."""
    fine = fields.new_tensor([field.size <= _BROAD for field in layers.fields])
    weights, levels = layers.scaled_weights()[HEIGHT], (layers.levels * layers.level_units)[0]
    detail, shape = (torch.einsum("f,fyx->yx", (weights * part)[which], fields) for part in (fine, 1 - fine))
    shape = shape + torch.einsum("l,lyx->yx", levels[1:], layers(fields, which).masks)
    centre, per_pixel = shape.mean(), DEPTH * len(shape)

    def cost(gains: tuple[float, float]) -> float:
        height = 0.5 + gains[0] * (shape - centre) + gains[1] * detail
        clipped = height.clamp(0, 1)
        found = float((slopes(clipped[None]) * per_pixel).square().sum(0).sqrt().atan().mean())
        change = sum(abs(math.log(gain)) for gain in gains)
        miss = abs(math.log((found + 1e-5) / (tilt + 1e-5)))
        return miss + _CLIPPING * float((clipped != height).float().mean()) + _CHANGE * change

    gains = (1.0, 1.0)
    for step in (1.6, 1.6, 1.6, 1.25, 1.12, 1.06):
        tried = itertools.product(*((gain / step, gain, gain * step) for gain in gains))
        gains = min(((broad, small) for broad, small in tried), key=cost)
    layers.units[0] *= torch.where(fine > 0, gains[1], gains[0])
    layers.level_units[0] *= gains[0]
    layers.levels[0, 0], layers.middles[0] = -gains[0] * centre / layers.level_units[0, 0], 0.5


def _guess(design: Design, fields: Tensor, which: list[int]) -> None:
    """Set the maps that the target lacks: joints and cracks lie low, stones and light parts stand out."""
    picture, layers = design.picture, design.layers
    if picture.height is not None and picture.roughness is not None:
        return
    for row, known in enumerate((picture.height, picture.roughness)):
        layers.kept[HEIGHT + row] *= known is not None
    alive = set(layers.alive()) | set(range(len(design.look.fields) if design.look else 0))
    fields = fields[[at for at, index in enumerate(which) if index in alive], :256, :256]
    which = [index for index in which if index in alive]
    painted = layers(fields, which)
    lightness = painted.color.mean(0, keepdim=True) / painted.color.mean().clamp(min=0.05)
    terms = torch.cat([fields, painted.masks])[:, ::2, ::2].flatten(1)
    terms = (terms - terms.mean(1, keepdim=True)).cpu()
    normal = terms @ terms.T / terms.shape[1]
    moments = terms @ (lightness[0, ::2, ::2].flatten().cpu() - 1) / terms.shape[1]
    effects = torch.linalg.solve(normal + (0.05 * normal.diag() + 1e-6).diag(), moments).to(fields)
    rows = layers.scaled_weights()
    kinds = [layers.fields[index].kind for index in which] + [
        role or kind_of(layers.fields, rows[layers.mask_row(layer)].tolist())
        for layer, role in enumerate(layers.roles)
    ]
    planes = torch.cat([fields, painted.masks])
    if picture.height is None:
        _assign(layers, 0, which, _heights(design, planes, which, effects, kinds), planes, 0.5)
    if picture.roughness is None:
        # Hollows hold dust, so what is dark is rougher; and a surface with no fine detail is a polished one.
        base = _ROUGH - 0.4 * math.exp(-_busyness(picture) / 0.012)
        weights = -0.35 * effects * effects.new_tensor([kind not in ("facets", "edges") for kind in kinds])
        if "joint" in kinds:
            weights[kinds.index("joint")] = 0.92 - base
        _assign(layers, 1, which, _strongest(weights, planes, len(which), _MOST_TERMS // 3), planes, base)


def _heights(design: Design, planes: Tensor, which: list[int], effects: Tensor, kinds: list[str]) -> Tensor:
    picture, layers = design.picture, design.layers
    per_pixel = 1 / (DEPTH * picture.rows)
    signs = effects.new_tensor([_SIGNS.get(kind, 0) for kind in kinds])
    weights = torch.where(signs == 0, effects, signs * effects.abs())
    weights *= effects.new_tensor([_RELIEF.get(kind, 1.0) * (kind != "joint") for kind in kinds])
    weights[: len(which)] *= effects.new_tensor([layers.fields[index].size >= _FINEST for index in which])
    # Shading shows slopes, so of two features with one contrast the broader is the higher.
    weights *= (planes.std((1, 2)) / _slopes_of(planes)).clamp(max=16) ** 0.7
    weights = _strongest(weights, planes, len(which), _MOST_TERMS)
    matter = torch.einsum("f,fyx->yx", weights, planes)[None]
    slope = min(_SLOPE * _busyness(picture), _STEEPEST)
    weights *= torch.minimum(slope * per_pixel / (_rms(slopes(matter)) + 1e-9), 0.13 / (matter.std() + 1e-9))

    if design.structure is not None and design.look is not None:
        column = {layers.fields[index]: at for at, index in enumerate(which)}
        short, loose = design.structure.size[1], design.structure.kind in ("pile", "stones")
        depth = min((0.12 if loose else 0.05) * short * per_pixel, 0.3)
        if design.structure.evidence < _CLEAR_LAYOUT:
            # Training may have painted the pieces out, and then they must not come back under a light.
            own = effects.new_tensor([kind in ("edges", "joint", "odd_pieces") for kind in kinds])
            shown, whole = (
                torch.einsum("f,fyx->yx", part, planes).var() for part in (own * effects, effects)
            )
            depth *= min(1.0, float(shown / (_PLAIN_PIECES * whole + 1e-12))) ** 2
        shapes = {"rim": -0.5 * depth, "slope": -(1.0 if loose else 0.15) * depth, "tone": 0.1 * depth}
        if design.look.joint is None:
            shapes = {}
            # A small repeat is a weave, and a large one is a pattern that is painted on.
            depth *= min(1.0, _WEAVE / short) ** 3
            if design.look.motifs:
                first = len(which) + layers.roles.index("motif")
                weights[first] += depth * effects[first].sign()
        else:
            weights[kinds.index("joint")] = -0.6 * depth
        for name, amount in shapes.items():
            at = column[design.look.fields[name]]
            weights[at] += amount * layers.deviations[which[at]]
    return weights


def _strongest(weights: Tensor, planes: Tensor, fields: int, most: int) -> Tensor:
    """The weights without the fields that count least. A mask costs the shader nothing more, and stays."""
    worth = (weights * (planes.std((1, 2)) * _slopes_of(planes)).sqrt())[:fields].abs()
    weights[worth.argsort(descending=True)[most:]] = 0
    return weights


def _assign(
    layers: Layers, row: int, which: list[int], weights: Tensor, planes: Tensor, middle: float
) -> None:
    layers.weights[SURFACE][row] = 0
    layers.weights[SURFACE][row, which] = weights[: len(which)]
    layers.kept[HEIGHT + row] = layers.weights[HEIGHT + row] != 0
    layers.levels[row, 1:] = weights[len(which) :]
    layers.levels[row, 0] = -(weights @ planes.mean((1, 2))) * (HEIGHT + row != ROUGHNESS)
    layers.middles[row] = middle


def _busyness(picture: Picture) -> float:
    """The change in lightness from pixel to pixel in the calmest third, away from joints, over the mean."""
    changes = slopes(picture.color.mean(0, keepdim=True)).norm(dim=0)[picture.shown]
    return float(1.4 * changes[::3].quantile(1 / 3) / picture.pixels.mean().clamp(min=0.15))


def _slopes_of(planes: Tensor) -> Tensor:
    return slopes(planes[:, :192, :192]).square().mean((1, 2)).view(2, -1).sum(0).sqrt() + 1e-6


def _rms(rise: Tensor) -> Tensor:
    return rise.square().sum(0).mean().sqrt()
