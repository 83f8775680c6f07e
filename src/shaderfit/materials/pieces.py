"""What a structure's pieces look like: their joints, their rims, their motif and their random tones."""

import math
from dataclasses import dataclass, field

import torch
from torch import Tensor

from .expressions import Canvas, Control, Expression, builtin, control, let
from .fields import Field
from .motif import Motif, find_motifs
from .picture import Picture
from .structures import Structure

# Joints get a width, and are no motif, if the distance to them explains this share of what repeats.
_JOINTED = 0.5
# A band wider than this share of a piece is its shading and not a joint.
_WIDEST = 0.42
# One wider than this share is a border, if the motif leaves less than this share of a joint's error along it.
_BORDER, _PATTERNED = 0.15, 0.75
# Pieces take turns if that gives these shares of the variance between them and of the picture's, and there
# are so many that it is no chance.
_IN_TURN, _PLAIN_TURNS, _FEWEST_TURNS = 0.7, 0.1, 6
# How far a loose stone's shadow reaches, as a share of the stones' spacing and at most in pixels.
_SHADOW, _SOFTEST = 0.08, 5.0
# The most Fourier terms in the shape that all pieces have in a height map.
_PROFILE_TERMS = (32,)


@dataclass(frozen=True, eq=False)
class Look:
    """The start of a structure's part in a material.

    Attributes:
        fields: The structure's own, by name.
        joint: The control for the joints' width, and their colour; ``None`` where there are none.
        ground: The colour of the pieces.
        softness: The width in pixels over which a joint fades out.
        shading: The relative change in lightness for a unit of each field.
        tones: The change in colour from piece to piece for a unit of three random numbers, as columns.
        rest: The picture with all of this taken out, ``(3, H, W)``.
    """

    fields: dict[str, Field]
    joint: tuple[Control, Tensor] | None
    ground: Tensor
    tones: Tensor
    rest: Tensor
    shading: dict[str, float] = field(default_factory=dict)
    motifs: tuple[Motif, ...] = ()
    softness: float = 1.0


def look_of(picture: Picture, structure: Structure) -> Look:
    return _guessed(picture, structure) if structure.found is None else _measured(picture, structure)


def _fields(picture: Picture, structure: Structure, width: float) -> tuple[Control, dict[str, Field]]:
    piece, short = structure.piece, structure.size[1]
    doc = "As a share of a piece's shorter side in the photograph."
    share = control("float", "joint_width", width / short, "range(0, 0.6) group(Structure)", doc)
    inside = _let("inside", picture.rows * piece["edge"] - 0.5 * short * share)
    depth = builtin("max", inside, 0.0)
    narrow = min(1.2 + short / 80, short / 5)
    rim, slope = (
        _let("rim", builtin("exp", -1 / narrow * depth)),
        _let("slope", builtin("exp", -8 / short * depth)),
    )
    values = {
        "inside": inside,
        "rim": rim,
        "rim up": rim * piece["up"],
        "rim right": rim * piece["right"],
        "rim ends": rim * builtin("abs", piece["right"]),
        "slope": slope,
        "slope up": slope * piece["up"],
        "slope right": slope * piece["right"],
        "bulge": piece["bulge"],
        "along": piece["place"]["x"],
        "across": piece["place"]["y"],
    }
    if structure.kind == "pile":
        values |= {"slope up": piece["up"], "slope right": piece["right"]}
    if math.isinf(structure.size[0]):
        del values["along"], values["rim ends"]
    fields = {
        name: Field(value, "edges", narrow if "rim" in name else short / 4) for name, value in values.items()
    }
    fields |= {name: Field(piece[name], "odd_pieces", short) for name in ("tone", "hue", "luck")}
    return share, fields


def _guessed(picture: Picture, structure: Structure) -> Look:
    """For pieces that were not located: joints at one end of the picture's range of lightness."""
    pixels, loose = picture.pixels, structure.kind == "pile"
    # What lies between loose stones is their shadow.
    softness = min(max(1.0, _SHADOW * structure.size[1]), _SOFTEST) if loose else 1.0
    share, fields = _fields(picture, structure, softness if loose else 1.5 + structure.size[1] / 30)
    order = pixels.mean(0).argsort(descending=structure.light_joints)
    joint = pixels[:, order[: max(1, len(order) // 12)]].mean(1)
    faces = pixels[:, order[len(order) // 6 :]]
    contrast = float(pixels.mean(0).std(correction=0) / pixels.mean().clamp(min=0.05))
    shading = {"slope": -1.6 * contrast, "slope up": 0.5 * contrast, "luck": 0.5 * contrast} if loose else {}
    if not loose and not structure.light_joints:
        shading = {"slope": -1.2 * contrast, "slope up": 0.6 * contrast}
    return Look(
        fields, (share, joint), faces.mean(1), _root(faces, None), picture.color, shading, (), softness
    )


def _measured(picture: Picture, structure: Structure) -> Look:
    assert structure.found is not None
    found, color = structure.found, picture.color
    shown, number = picture.shown[None].float(), found["number"][0].long()
    distance = found["edge"] * picture.rows
    width, joint_color, by_joints = _joint(color, shown, distance, structure.size[1])
    canvas = picture.canvas(0)
    canvas.known[structure.piece] = found
    place = let("vec2", "place", structure.piece["place"], "Structure")

    def shared(weight: Tensor) -> tuple[Tensor, list[Motif]]:
        return _by_turns(color, weight, structure) or find_motifs(
            color, weight, canvas, place, found["number"], structure.size
        )

    ground, motifs = shared(shown)
    plain = _painted(canvas, ground, motifs)
    jointed = (
        by_joints > _JOINTED * float(plain.var((1, 2)).sum())
        and width < _WIDEST * structure.size[1]
        and not (
            width > _BORDER * structure.size[1]
            and _is_border(color, plain, shown * (distance < width / 4), distance)
        )
    )
    face = shown * (distance > width / 2 + 0.5)
    if jointed and face.any():
        ground, motifs = shared(face)
        plain = _painted(canvas, ground, motifs)
    else:
        face, width = shown, 1.0
    share, fields = _fields(picture, structure, width)

    names = [name for name in fields if name not in ("inside", "tone", "hue", "luck")]
    design = torch.cat([canvas(fields[name].value) for name in names])
    design = design - (design * face).sum((1, 2), keepdim=True) / face.sum()
    rest = color - plain
    tones, counts = _piece_means(rest, face, number)
    ratio = (rest - tones[:, number]).mean(0) / plain.mean().clamp(min=0.05)
    weighted = (design * face).flatten(1) / face.sum()
    normal = (weighted @ design.flatten(1).T).cpu()
    # Rims and slopes overlap, and without the ridge they would cancel each other with large weights.
    weights = torch.linalg.solve(
        normal + (0.03 * normal.diag() + 1e-6).diag(), (weighted @ ratio.flatten()).cpu()
    )
    rest = rest - tones[:, number] - plain * torch.einsum("f,fyx->yx", weights.to(design), design)
    rest = rest * face / face.mean().sqrt() + (plain * face).sum((1, 2), keepdim=True) / face.sum()

    for index, motif in enumerate(motifs, 1):
        fields[f"motif{index}"] = Field(_let(f"motif{index}", motif.level), "motif", structure.size[1] / 4)
    if picture.height is not None:
        relief = (
            0.5 + 0.15 * (picture.height - picture.height.mean()) / picture.height.std().clamp(min=1e-6)
        ).expand(3, -1, -1)
        for motif in find_motifs(
            relief, shown, canvas, place, found["number"], structure.size, _PROFILE_TERMS
        )[1]:
            profile = 1.0 / (1.0 + builtin("exp", -motif.bias - motif.level))
            fields["profile"] = Field(_let("profile", profile), "profile", structure.size[1] / 4)
    joint = (share, joint_color) if structure.kind != "lattice" or jointed else None
    shading = dict(zip(names, weights.tolist(), strict=True))
    return Look(fields, joint, ground, 1.73 * _root(tones, counts), rest, shading, tuple(motifs))


def _joint(color: Tensor, shown: Tensor, distance: Tensor, short: float) -> tuple[float, Tensor, float]:
    """The joints' width in pixels and their colour, and the variance that the distance to them explains."""
    count = max(2, math.ceil(0.3 * short))
    means, counts = _piece_means(color, shown, distance[0].clamp(0, count).long())
    face = (
        means[:, len(counts) // 2 :]
        @ counts[len(counts) // 2 :]
        / counts[len(counts) // 2 :].sum().clamp(min=1)
    )
    contrast = ((means[:, 0] - face) @ (means - face[:, None])) / (means[:, 0] - face).square().sum().clamp(
        min=1e-12
    )
    beyond = int((torch.cat([contrast, contrast.new_zeros(1)])[1:] < 0.5).int().argmax()) + 1
    before, after = float(contrast[beyond - 1]), float(contrast[beyond]) if beyond < len(contrast) else 0.0
    width = 2 * (beyond - 0.5 + (before - 0.5) / max(before - after, 1e-6))
    overall = means @ counts / counts.sum()
    explained = float((means - overall[:, None]).square().sum(0) @ counts / counts.sum())
    return min(max(width, 1.0), 0.5 * short), means[:, : max(1, beyond // 2)].mean(1), explained


def _piece_means(color: Tensor, weight: Tensor, number: Tensor) -> tuple[Tensor, Tensor]:
    totals = color.new_zeros(4, int(number.max()) + 1)
    totals.index_add_(1, number.flatten(), torch.cat([color * weight, weight]).flatten(1))
    return totals[:3] / totals[3].clamp(min=1e-6), totals[3]


def _is_border(color: Tensor, plain: Tensor, band: Tensor, distance: Tensor) -> bool:
    """Whether a band between the pieces has a pattern along it, which the motif draws and a joint cannot."""
    steps = distance[0].long()
    as_joint, as_motif = (
        ((color - drawn).square() * band).sum()
        for drawn in (_piece_means(color, band, steps)[0][:, steps], plain)
    )
    return bool(as_motif < _PATTERNED * as_joint)


def takes_turns(picture: Picture, structure: Structure) -> bool:
    return _by_turns(picture.color, picture.shown[None].float(), structure) is not None


def _by_turns(color: Tensor, weight: Tensor, structure: Structure) -> tuple[Tensor, list[Motif]] | None:
    """The two colours of a chequerboard, of stripes, or of boards that catch the light two ways."""
    assert structure.found is not None
    number, odd = structure.found["number"][0].long(), (structure.found["turn"][0] > 0).long()
    (tones, sizes), (two, counts) = (_piece_means(color, weight, labels) for labels in (number, odd))
    if len(counts) < 2 or counts.min() <= 0 or sizes.sum() ** 2 < _FEWEST_TURNS * sizes.square().sum():
        return None
    by_turns, by_pieces = _root(two, counts).square().sum(), _root(tones, sizes).square().sum()
    if by_turns < max(_IN_TURN * by_pieces, _PLAIN_TURNS * color.var((1, 2)).sum()):
        return None
    return two[:, 0], [Motif(two[:, 1], 0.0, 6.0 * structure.piece["turn"])]


def _painted(canvas: Canvas, ground: Tensor, motifs: list[Motif]) -> Tensor:
    plain = ground[:, None, None].expand(-1, canvas.height, canvas.width)
    for motif in motifs:
        plain = torch.lerp(plain, motif.color[:, None, None], torch.sigmoid(canvas(motif.level) + motif.bias))
    return plain


def _root(colors: Tensor, counts: Tensor | None) -> Tensor:
    """The principal axes of colours ``(3, N)``, scaled by their deviations, as columns, the largest first."""
    weights = None if counts is None else counts.cpu() + 1e-9
    spread, axes = torch.linalg.eigh(torch.cov(colors.cpu(), correction=0, aweights=weights))
    root: Tensor = (axes * spread.clamp(min=0).sqrt()).flip(1).to(colors)
    return root


def _let(name: str, value: Expression) -> Expression:
    return let("float", name, value, "Structure")
