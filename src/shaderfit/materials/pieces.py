"""What a layout's pieces are like in the picture: their joints, and the motifs that they have in common."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from .fields import nearest_octave
from .model import NOTHING, Motif, Structure, Sum
from .motif import find_motifs
from .picture import Picture
from .planes import motif_cover
from .profiles import is_checked, is_moulded, profile_of
from .shading import opponents
from .structures import Layout
from .studs import studs_of

# Joints get a width, and are no motif, if the distance to them explains this share of what repeats, which is
# taken to be at least the second share of the picture's variance.
_JOINTED, _FAINTEST = 0.5, 0.004
# A band wider than this share of a piece is its shading and not a joint.
_WIDEST = 0.42
# One wider than this share is a border, if the motif leaves less than this share of a joint's error along it.
_BORDER, _PATTERNED = 0.15, 0.75
# Pieces take turns if that gives these shares of the variance between them and of the picture's, and there
# are so many that it is no chance.
_IN_TURN, _PLAIN_TURNS, _FEWEST_TURNS = 0.7, 0.1, 6
# A band of over this share of a piece is a stripe, if the logs of its hue differ by this from the rest.
_STRIPE, _DYED = 0.18, 0.2
# Between boards, a joint of over so many pixels and under that share of their lightness is an open gap.
_WIDER_THAN_A_LINE, _GAPING = 3.5, 0.6
# Any joint in wood differs from them by this share of that.
_SEAM = 0.08
# A substance hides the joints if they have less than this share of the contrast there that they have
# elsewhere.
_HIDDEN = 0.4
# A region is a fringe if this share of it lies within about so many pixels of the joints.
_FRINGE, _FRINGE_WIDTH = 0.75, 1.5
# Wide joints take about this share of a wall.
_MORTAR = 0.28
# Joints that can be located are filled, and level over this share of their width.
_LEVEL_MORTAR = 0.55
# How much a board's grain arches at the start, unless it is narrower than so many pixels.
_FIGURE, _NARROW = 0.6, 48.0
# The most Fourier terms in the shape that all pieces have in the height.
_PROFILE_TERMS = (32,)
# Boards that show no joint meet in a line that is at most this share of their width.
_HAIRLINE = 0.03


@dataclass(frozen=True, eq=False)
class Pieces:
    """Attributes:
    structure: With its joints' width and its motifs, but not yet their substance.
    joints, faces: ``(H, W)``, the picture's pixels that show each. ``joints`` is ``None`` if it has none.
    profile: The relief that they all have, where their kind says so. Training keeps it.
    is_studded: Whether they are studs on a sheet.
    is_inlaid: Whether they are a pattern of colours in a level surface, such as a chequerboard or stripes.
    is_gaping: Whether they are boards with open gaps between them.
    """

    layout: Layout
    structure: Structure
    joints: Tensor | None
    faces: Tensor
    profile: Sum = NOTHING
    is_studded: bool = False
    is_inlaid: bool = False
    is_gaping: bool = False


def pieces_of(picture: Picture, layout: Layout) -> Pieces:
    if not layout.located:
        return _guessed(picture, layout)
    if (studs := studs_of(picture, layout)) is None:
        return _measured(picture, layout)
    motifs = _motifs(layout, (0.2 + 0.6 * studs.cover).expand(3, -1, -1), picture.shown, alone=True)
    profile = Sum({"motif1.y": 100 * studs.height / picture.rows} if motifs else {})
    structure = _structure(picture, layout, 1.0, motifs)
    return Pieces(layout, structure, None, picture.shown & studs.level, profile, bool(motifs))


def _structure(picture: Picture, layout: Layout, width: float, motifs: Sequence[Motif] = ()) -> Structure:
    """With joints that are so many pixels wide."""
    size = layout.structure.pieces.size * picture.rows
    rim, ragged = min(1.2 / size + 1 / 80, 0.2), not (layout.located or layout.is_loose)
    figured = picture.form == "wood" and layout.kind == "courses" and layout.is_boarded and size > _NARROW
    return replace(
        layout.structure,
        pieces=layout.structure.pieces.given(figure=_FIGURE) if figured else layout.structure.pieces,
        joint_width=min(width / size, 0.6),
        softness=(0.5 + 0.3 * width * ragged) / size,
        mortar=_LEVEL_MORTAR * layout.located,
        chipping=_uneven(size) if ragged else NOTHING,
        bevel_widths=(rim, max(0.1, 2 * rim), max(0.3, 4 * rim)),
        motifs=tuple(replace(motif, name=f"motif{index}") for index, motif in enumerate(motifs, 1)),
    )


def _uneven(size: float) -> Sum:
    """Rough stones of this many pixels touch in places, and lie far apart in others."""
    octave = 1 + nearest_octave(0.6 * size)
    return Sum({f"n{index}.x": 0.32 * 0.7 ** (index - octave) for index in range(octave, 7)})


def _bare_share(picture: Picture, layout: Layout) -> float:
    """How much of the ground shows between loose pieces."""
    if not layout.is_loose:
        return 0.0
    pieces = replace(layout.structure.field(), warp={})
    return float(picture.sparse_sheet(64).call(pieces, part=0)[2].mean())


def _guessed(picture: Picture, layout: Layout) -> Pieces:
    """For pieces that were not located: joints at one end of the picture's range of lightness."""
    if layout.structure.is_debris:
        # The ground is much like the things on it, and they have hardly a line around them.
        return Pieces(layout, _structure(picture, layout, 0.3), picture.shown, picture.shown)
    lightness = picture.even.mean(0) * (-1 if layout.light_joints else 1)
    share = _MORTAR if layout.wide_joints else max(0.1, min(_bare_share(picture, layout), 0.7))
    ends = torch.tensor([share, share + 0.04], device="cpu")
    low, high = lightness[picture.shown][::5].cpu().quantile(ends).tolist()
    width = 1.0 if layout.is_loose else 1.5 + layout.size[1] / (9 if layout.wide_joints else 30)
    joints, faces = picture.shown & (lightness <= low), picture.shown & (lightness >= high)
    return Pieces(layout, _structure(picture, layout, width), joints, faces)


def _measured(picture: Picture, layout: Layout) -> Pieces:
    assert layout.found is not None
    color, shown, short = picture.even, picture.shown, min(layout.size)
    distance, place = layout.distance(), layout.found["positions"][:2]
    width, by_joints = measure_joint(color, shown.float(), distance, short)
    turns = takes_turns(picture, layout)
    motifs = [] if turns or picture.ribbed else _motifs(layout, color, shown, alone=layout.kind == "lattice")
    plain = _painted(color, shown, place, motifs)
    jointed = (
        by_joints > _JOINTED * float((plain.var((1, 2)) + _FAINTEST * color.var((1, 2))).sum())
        and width < _WIDEST * short
        and not picture.is_corrugated
        and not (
            width > _BORDER * short
            and picture.form != "bricks"
            and _is_border(color, plain, shown * (distance < width / 4), distance)
        )
    )
    faces = shown & (distance > width / 2 + 0.5)
    if layout.wooden:  # Anything else is where the tones of two boards meet.
        jointed = jointed and abs(float(color[:, shown & ~faces].mean() / color[:, faces].mean()) - 1) > _SEAM
    if jointed and faces.any():
        motifs = [] if turns else _motifs(layout, color, faces)
    else:
        faces, width = shown, min(1.0, _HAIRLINE * short) if layout.wooden else 1.0
    shaped = "height" in picture.given or (picture.is_sunny and not jointed) or is_moulded(picture, layout)
    structure = _structure(picture, layout, width, motifs + (_shapes(picture, layout) if shaped else []))
    profile = profile_of(picture, layout, structure.motifs[len(motifs) :])
    joints = shown & (distance <= max(width / 2 - 0.5, float(distance[shown].min()) + 0.5))
    seamless = picture.is_corrugated or (layout.kind == "lattice" and not jointed)
    flush = turns or is_checked(picture, layout) or (layout.wooden and not jointed)
    inlaid = not seamless and (flush or _is_striped(picture, layout, width / short, joints, faces))
    gaping = layout.is_boarded and not (seamless or inlaid) and width > _WIDER_THAN_A_LINE
    gaping = gaping and bool(color[:, joints].mean() < _GAPING * color[:, faces].mean())
    between = None if seamless else joints
    return Pieces(layout, structure, between, faces, profile, is_inlaid=inlaid, is_gaping=gaping)


def _is_striped(picture: Picture, layout: Layout, share: float, joints: Tensor, faces: Tensor) -> bool:
    """Whether endless joints, of that share of a piece, are too wide and too coloured for gaps."""
    if math.isfinite(layout.size[0]) or share < _STRIPE or picture.form in ("wood", "bricks", "lapped"):
        return False
    one, other = (opponents(picture.even[:, each].mean(1))[1] for each in (joints, faces))
    return bool(math.dist(one, other) > _DYED)


def _shapes(picture: Picture, layout: Layout) -> list[Motif]:
    """The motif of the height, if it has one."""
    height = picture.maps.height
    relief = 0.5 + 0.15 * (height - height.mean()) / height.std().clamp(min=1e-9)
    return _motifs(layout, relief.expand(3, -1, -1), picture.shown, most_terms=_PROFILE_TERMS)


def _motifs(layout: Layout, planes: Tensor, where: Tensor, **options: Any) -> list[Motif]:
    assert layout.found is not None
    place = layout.found["positions"][:2]
    return [
        replace(each, cover=float(motif_cover(each, place).mean()))
        for each in find_motifs(planes, where.float(), place, layout.found["number"], layout.size, **options)
    ]


def measure_joint(color: Tensor, shown: Tensor, distance: Tensor, short: float) -> tuple[float, float]:
    """The joints' width in pixels, and the variance that the distance to them explains."""
    means, counts = piece_means(color, shown, distance.clamp(0, max(2, math.ceil(0.3 * short))).long())
    half = len(counts) // 2
    face = means[:, half:] @ counts[half:] / counts[half:].sum().clamp(min=1)
    change = means[:, 0] - face
    contrast = (change @ (means - face[:, None])) / change.square().sum().clamp(min=1e-12)
    beyond = int((torch.cat([contrast, contrast.new_zeros(1)])[1:] < 0.5).int().argmax()) + 1
    before, after = float(contrast[beyond - 1]), float(contrast[beyond]) if beyond < len(contrast) else 0.0
    width = 2 * (beyond - 0.5 + (before - 0.5) / max(before - after, 1e-6))
    overall = means @ counts / counts.sum()
    explained = float((means - overall[:, None]).square().sum(0) @ counts / counts.sum())
    return min(max(width, 1.0), 0.5 * short), explained


def piece_means(planes: Tensor, weight: Tensor, number: Tensor) -> tuple[Tensor, Tensor]:
    """The mean of ``(C, H, W)`` for each number, and the weight behind it."""
    totals = planes.new_zeros(len(planes) + 1, int(number.max()) + 1)
    totals.index_add_(1, number.flatten(), torch.cat([planes * weight, weight[None]]).flatten(1))
    return totals[:-1] / totals[-1].clamp(min=1e-6), totals[-1]


def _is_border(color: Tensor, plain: Tensor, band: Tensor, distance: Tensor) -> bool:
    """Whether a band between the pieces has a pattern along it, which the motif draws and a joint cannot."""
    steps = distance.long()
    as_joint, as_motif = (
        ((color - drawn).square() * band).sum()
        for drawn in (piece_means(color, band.float(), steps)[0][:, steps], plain)
    )
    return bool(as_motif + _FAINTEST * color.var((1, 2)).sum() * band.sum() < _PATTERNED * as_joint)


def takes_turns(picture: Picture, layout: Layout) -> bool:
    """Whether the pieces have two colours by turns: a chequerboard, stripes, or boards that lie two ways."""
    assert layout.found is not None
    color, weight = picture.even, picture.shown.float()
    labels = layout.found["number"], (layout.found["tones"][3] > 0).long()
    (tones, sizes), (two, counts) = (piece_means(color, weight, each) for each in labels)
    if len(counts) < 2 or counts.min() <= 0 or sizes.sum() ** 2 < _FEWEST_TURNS * sizes.square().sum():
        return False
    by_turns, by_pieces = (
        torch.cov(means.cpu(), correction=0, aweights=shares.cpu() + 1e-9).trace()
        for means, shares in ((two, counts), (tones, sizes))
    )
    return bool(by_turns >= max(_IN_TURN * by_pieces, _PLAIN_TURNS * color.var((1, 2)).sum().cpu()))


def is_fringe(pieces: Pieces, region: Tensor) -> bool:
    """Whether a region only lines the located joints, where their colour runs into the pieces'."""
    if pieces.joints is None or not pieces.layout.located:
        return False
    distance = pieces.layout.distance()
    lining = distance < distance[pieces.faces].min() + _FRINGE_WIDTH + 0.03 * min(pieces.layout.size)
    return bool(lining[region].float().mean() > _FRINGE and lining[pieces.faces].float().mean() < 0.5)


def hides_joints(picture: Picture, pieces: Pieces, region: Tensor) -> bool:
    """Whether the located joints have lost their contrast within a substance's region."""
    joints, even, others = pieces.joints, picture.even, pieces.faces & ~region
    if joints is None or not pieces.layout.located or not others.any():
        return False
    side = 2 * round(min(pieces.layout.size) / 16) + 3
    around = functional.avg_pool2d(
        torch.stack([*(even * region), region.float(), pieces.faces.float()]), 4, ceil_mode=True
    )
    around = functional.avg_pool2d(functional.pad(around, (side // 2,) * 4), side, 1)
    around = around.repeat_interleave(4, 1).repeat_interleave(4, 2)[:, : picture.rows, : picture.columns]
    within = around[3] > 0.8 * around[4] + 1e-6
    if min((joints & within).sum(), (joints & ~within).sum()) < 0.1 * joints.sum():
        return False
    gap = (even - around[:3] / around[3].clamp(min=1e-6))[:, joints & within].mean(1).norm()
    return bool(gap < _HIDDEN * (even[:, joints & ~within].mean(1) - even[:, others].mean(1)).norm())


def _painted(color: Tensor, shown: Tensor, place: Tensor, motifs: list[Motif]) -> Tensor:
    """The part of the colour that the motifs explain."""
    covers = [motif_cover(each, place) for each in motifs]
    design = torch.stack([torch.ones_like(color[0]), *covers])
    weights = regression(design[:, shown], color[:, shown], 1e-6)
    return torch.einsum("fc,fyx->cyx", weights, design)


def regression(design: Tensor, wanted: Tensor, ridge: float) -> Tensor:
    """The weights ``(F, C)`` with which the rows of ``design`` give those of ``wanted``."""
    normal = (design @ design.T / design.shape[1]).cpu()
    moments = (design @ wanted.T / design.shape[1]).cpu()
    weights: Tensor = torch.linalg.solve(normal + (ridge * normal.diag() + 1e-7).diag(), moments).to(design)
    return weights
