"""Where training starts, in closed form: each map as the located pieces, their random tones, and noise."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import torch
from torch import Tensor

from ..fitting.model.lighting import Window, slopes
from .crags import CRAG_TONES, crags_of, drawn_alone
from .depths import guessed_depth, softened
from .design import KEPT, Design, floors_of, joints_of, unit_sizes
from .fields import BANDS, Catalogue
from .grain import at_full_size
from .heights import heights_of
from .hints import Hints
from .hues import Hues, palette
from .knots import knots_of
from .layering import layers_of, metalness_within
from .mixing import basis, lay_bevels, mixed
from .model import CHANNELS, GRAIN, NOTHING, Mark, Material, Substance, Sum, source
from .picture import Picture
from .pieces import Pieces
from .planes import BEVELS, OWN, Sheet
from .regressing import UNIFORM, Noises, Parts, Splitter
from .spectrum import Grain
from .strewn import paler, planes_of, strewn
from .terms import opened, resolved, with_crags, with_the_grain
from .unknowns import Units
from .writer import MICRO

# The marks of all the substances together.
_MARKS = 8
# The deviation of a substance's level.
_CRISP = 6.0
# A leaf's veins start paler than its blade.
_VEINS = Sum({"form.y": -0.45})
# Dead leaves are older and darker the deeper they lie.
_ROTTEN = Sum({"form.w": 0.5})
# Things that lie about stand this far over the ground, in their half widths for each radian of tilt.
_PROUD = 1.5
# Noise finer than this many pixels lies on the joints too.
_FINE = 14.0
# Joints that are wider than this many pixels show stains of their own.
_WIDE = 8.0
# Pieces that were laid are nearly level, so training slants and lifts them this many times more slowly.
_LAID_LEVEL = 2.5
# The share of one octave's grain that the next finer one starts with.
_FINER = 0.6


class Starter:
    """Starts materials for one picture with one division into pieces, or none. ``like`` lends its fields."""

    def __init__(
        self, picture: Picture, pieces: Pieces | None, seed: int, like: Starter | None = None
    ) -> None:
        self._picture, self._pieces, self._seed = picture, pieces, seed
        self._faces = picture.shown if pieces is None else pieces.faces
        self._located = pieces is not None and pieces.layout.located
        self._piled = pieces is not None and pieces.layout.is_loose
        self._albedo, self._split = picture.maps.color, Splitter(picture, pieces)
        self._layers = layers_of(picture, pieces)
        self._regions = found = [each.region for each in self._layers]
        lightness = self._albedo.mean(0)
        poster = sum((region * lightness[region].mean() for region in found), 0 * lightness)
        poster = poster.where(torch.stack(found).any(0), lightness) + 0.01
        self._tone = self._split(lightness / poster - 1, self._faces)
        self._heights = heights_of(picture, pieces, self._split)
        self._noises: Noises = like._noises if like else Noises(picture, pieces, self._catalogue(poster))
        self.catalogue, self._crags = self._noises.catalogue, crags_of(picture, pieces)
        # The base's things are a mark.
        self._strewn = [paler(picture.even, self._regions[0]), *self._regions[1:]] if pieces is None else []
        self._things = [list(strewn(each, self.catalogue, index)) for index, each in enumerate(self._strewn)]

    def start(self, sketch: bool = False) -> Design:
        """A sketch has only noise, and no marks."""
        picture, pieces, offered = self._picture, self._pieces, self.catalogue.fields
        offered = [
            *offered,
            *itertools.chain(*self._things),
            *[self.catalogue.blades()] * (picture.form == "grassy"),
        ]
        fields = [f for f in offered if f.name not in MICRO or f.size > picture.finest]
        fields = [f for f in fields if f.kind != "ledges" or self._crags.terms]
        fields = [f for f in fields if f.name not in BANDS or not (sketch or pieces)]
        fields = [f for f in fields if not sketch or (f.kind == "noise" and not f.name.startswith("swirls"))]
        knots = None if sketch or (pieces and not self._located) else knots_of(picture, self._faces)
        fields = fields if knots is None else knots.among(fields, self.catalogue)
        # Means are measured over many photographs' worth of surface, and slopes from pixel to pixel.
        self._wide, close = picture.sparse_sheet(128), picture.sheet(self._seed, (160, 160))
        material = Material(
            1 / picture.rows,
            tuple(fields),
            (),
            pieces.structure if pieces else None,
            tileable=picture.tileable,
            zoom=picture.zoom,
        )
        material = self._wide.centred(material)[0]
        close.draw(material)
        planes, structure = [plane for each in fields for plane in each.planes], material.structure
        if structure is not None:
            structure = replace(
                structure, bevel_mean=tuple(lay_bevels(structure, self._wide)[1].mean(1).tolist())
            )
            for sheet in (self._wide, close):
                lay_bevels(structure, sheet)
            planes += [*(f"{name}.{channel}" for name in ("tones", "form") for channel in CHANNELS), *BEVELS]
            planes += [f"{motif.name}.{channel}" for motif in structure.motifs for channel in "xy"]
        self._deviations = _by_plane(planes, self._wide.stack(planes).square().mean((1, 2)))
        steepness = _by_plane(planes, slopes(close.stack(planes)).square().mean((1, 2)).view(2, -1).sum(0))
        if not sketch:
            fine, steep = at_full_size(material, picture)
            self._deviations, steepness = self._deviations | fine, steepness | steep
        if self._located and "height" not in picture.given:
            steepness |= {
                plane: _LAID_LEVEL * max(steepness[plane], self._deviations[plane] / 16) for plane in OWN
            }

        relief, ground, bumps = self._heights.sums(self._noises, self._tone.rest)
        grained = self.catalogue.is_grained
        # Knots only darken the wood. Training would make holes of them.
        free = {plane: size for plane, size in self._deviations.items() if source(plane) != "knots"}
        hints = None if sketch else Hints(picture, pieces, grained, free, self._seed)
        substances, where = tuple(self._substances(bumps, hints)), list(self._regions)
        if knots is not None:
            substances = tuple(replace(each, tone=each.tone + knots.tone) for each in substances)
        if structure is not None and pieces is not None:
            structure = replace(structure, relief=relief)
            if pieces.joints is not None:
                structure = replace(structure, joint=self._joint(pieces, substances[0], hints))
                where.append(pieces.joints)
        # Calm parts change the statistics only to second order, so no gradient would begin them.
        calm = Sum({f"n{octave}.z": 0.2 if structure else 0.5 for octave in (2, 3, 4) if not sketch})
        material = replace(material, substances=substances, structure=structure, ground=ground, contrast=calm)
        material = resolved(material)
        if not self._located:
            material = softened(material, picture, picture.sheet(self._seed, (128, 128), 0.5))
        material = self._exposed(self._heights.tilted(material, close), close)
        sizes = [float(region.sum()) for region in self._regions]
        floors = floors_of(material, picture, pieces)
        if not sketch:
            material = opened(_with_finer_tones(material), picture, free, pieces)
        if "height" not in picture.given:
            material = with_the_grain(material, self.catalogue.unseen, grained and picture.form != "woven")
        held, crags = self._heights.held(material, close, grained), self._crags
        if crags.terms and not sketch:
            material, held = with_crags(material, crags), held.raised(drawn_alone(crags, material, picture))
        return Design(
            material,
            Units(unit_sizes(picture, pieces), self._deviations, steepness),
            tuple(size / below for size, below in zip(sizes, itertools.accumulate(sizes), strict=True))[1:],
            tuple(where),
            tuple(palette(self._albedo[:, region].T) for region in where),
            pieces,
            held,
            floors,
            joints_of(floors, picture, pieces),
            crags * KEPT,
            self.catalogue.octaves,
            tuple(each.name for each in self._layers if each.is_bare),
        )

    def _catalogue(self, poster: Tensor) -> Catalogue:
        picture, kind = self._picture, None if self._pieces is None else self._pieces.layout.kind
        rest = self._tone.rest + 0.5 * self._split(picture.even.mean(0) / poster - 1, self._faces).rest
        # The boards of a parquet lie two ways, and their grain runs along each.
        inner, angle = GRAIN if kind in ("courses", "parquet") else "p", 0.0 if kind == "parquet" else None
        return Catalogue(Grain(picture.bands, rest[None]), picture.rows, inner, angle, picture.zoom)

    def _like(self, parts: Parts, channel: str, by_piece: float) -> Sum:
        """Where pieces were not located, ``by_piece`` of the variance is taken to be theirs."""
        spread, rest = parts.spread, parts.rest
        if self._pieces is None:
            return self._noises.like(rest, channel)
        if not self._located:
            spread, rest = float(rest.std()) * by_piece**0.5, rest * (1 - by_piece) ** 0.5
        return parts.follows + self._noises.like(rest, channel) + Sum({f"tones.{channel}": UNIFORM * spread})

    def _substances(self, bumps: Sum, hints: Hints | None) -> Iterator[Substance]:
        maps, tone = self._picture.maps, self._like(self._tone, "x", 0.4)
        usual = float(self._tone.rest.std()) + self._tone.spread + 1e-4
        if self._pieces is not None and self._pieces.structure.is_foliage:
            tone += _VEINS + (_ROTTEN if self._pieces.structure.withered else NOTHING)
        if self._crags.terms and hints:
            tone += CRAG_TONES * usual
        roots, gloss = [math.sqrt(float(region.sum())) for region in self._regions], Sum()
        if "roughness" in self._picture.given:
            gloss = self._like(self._split(maps.roughness[0], self._faces), "z", 0.2)
        for index, layer in enumerate(self._layers):
            region = layer.region
            pixels = self._albedo[:, region]
            contrast = float(pixels.mean(0).std(correction=0) / (pixels.mean() + 0.01))
            substance = Substance(
                layer.name,
                tuple(pixels.mean(1).clamp(min=0.01).tolist()),
                # Marks will give the rest of the contrast.
                tone=tone * min(1.0 if self._located else 0.8, 1.2 * contrast / usual),
                height=bumps,
                roughness=gloss + Sum({}, layer.roughness),
                metalness=layer.metalness,
                level=self._level(index) if index else None,
                over_joints=layer.over_joints,
            )
            if hints:
                more = range(round(_MARKS * roots[index] / sum(roots)) - 1)
                substance = self._with_hues(substance, region, "zy"[index % 2])
                marks = (*substance.marks, *(hints.mark(contrast) for _ in more))
                substance = replace(substance, marks=marks)
                if self._things and self._things[index]:
                    substance = self._as_things(substance, index, contrast)
            yield substance

    def _level(self, index: int) -> Sum:
        region, below = self._regions[index], torch.stack(self._regions[: index + 1]).any(0)
        # The third shares the first one's channel, and lies where that is low.
        level = self._like(self._split(region.float(), below), "yzy"[index - 1], 0.95 if self._piled else 0.2)
        level = level * (-1 if index == 3 and not self._located else 1)
        return self._covering(level, float(region.sum() / below.sum()))

    def _covering(self, level: Sum, share: float) -> Sum:
        """Crisp, and high on that share of the surface."""
        drawn = self._wide.total(level).flatten().cpu()
        return (level + Sum({}, -float(drawn.quantile(1 - share)))) * (_CRISP / (float(drawn.std()) + 1e-6))

    def _as_things(self, substance: Substance, index: int, contrast: float) -> Substance:
        """Where noise would only give it blots. They lie in drifts, as the picture's do."""
        things, region = self._things[index], self._strewn[index]
        below = torch.stack(self._regions[: index + 1]).any(0)
        noise = self._like(self._split(region.float(), below), "zyzy"[index], 0.0)
        drifts = self._noises.sized(
            noise, 3 * self._picture.rows * max(each.size for each in things), math.inf
        )
        level = planes_of(things, 1.0, 0.45) + noise * 0.1 + drifts * 1.5
        level = self._covering(level, float(region.sum() / below.sum())) * 1.6
        tones = planes_of(things, tone=0.7 * UNIFORM * contrast)
        height = substance.height + planes_of(things, tilt=self._picture.tilt)
        rise = 100 * _PROUD * self._picture.tilt * things[0].size
        if index:
            return replace(
                substance, level=level, tone=substance.tone * 0.5 + tones, rise=rise, height=height
            )
        color = basis(substance.color).inverse() @ self._albedo[:, region].mean(1).cpu()
        mark = Mark(level, tuple(color.tolist()), 0.8, tones * 0.5, rise)
        return replace(substance, height=height, marks=(*substance.marks[:-1], mark))

    def _with_hues(self, substance: Substance, region: Tensor, channel: str) -> Substance:
        """A hue for each piece, and a soft mark towards the rarer end of the region's hues."""
        hues = Hues(self._albedo, substance.color, region, self._split)
        level = self._like(hues.rarer, channel, 0.9 if self._piled else 0.4)
        level = level * (2.0 / (float(self._wide.total(level).std()) + 1e-6)) + Sum({}, -1.5)
        return replace(
            substance, redder=hues.redder, bluer=hues.bluer, marks=(Mark(level, hues.rarest, 0.7),)
        )

    def _joint(self, pieces: Pieces, base: Substance, hints: Hints | None) -> Substance:
        maps, joints = self._picture.maps, pieces.joints
        assert joints is not None
        roughness = float(maps.roughness[0, joints].mean())
        structure = pieces.structure
        wide = structure.is_debris or structure.joint_width * structure.width * self._picture.rows > _WIDE
        return Substance(
            "joint",
            tuple(self._albedo[:, joints].mean(1).clamp(min=0.01).tolist()),
            tone=self._noises.sized(base.tone, 0.0, math.inf if structure.is_debris else _FINE),
            rise=-0.4 * guessed_depth(self._picture, pieces),
            height=self._noises.sized(base.height, 0.0, _FINE),
            roughness=Sum({}, roughness if "roughness" in self._picture.given else max(roughness, 0.8)),
            metalness=metalness_within(self._picture, joints),
            marks=(hints.stain(),) if hints and wide else (),
        )

    def _exposed(self, material: Material, close: Sheet) -> Material:
        """With the picture's mean colour, which a fit that is cut short would keep."""
        picture = self._picture
        wanted = self._albedo[:, picture.shown].mean(1)
        if picture.light.shades and not picture.light.flash:
            maps = mixed(material, close).maps
            lit = picture.light.evenly().photograph(maps, Window(picture.columns, picture.rows))
            wanted = (
                picture.even[:, picture.shown].mean(1)
                * (maps.color.mean((1, 2)) + 0.01)
                / (lit.mean((1, 2)) + 0.01)
            )
        drawn = mixed(material, self._wide).maps.color.mean((1, 2))
        ratio = (wanted + 0.01) / (drawn + 0.01)
        return material.with_substances(
            [
                replace(each, color=tuple((ratio * ratio.new_tensor(each.color)).clamp(max=1).tolist()))
                for each in material.all_substances()
            ]
        )


def _with_finer_tones(material: Material) -> Material:
    """In the octaves finer than the working size, since no gradient would begin them."""
    finer = [each.name for each in material.fields if each.name in MICRO]

    def grainy(each: Substance) -> Substance:
        finest = math.hypot(*(each.tone.terms.get(plane, 0.0) for plane in ("n7.x", "n8.x")))
        grain = Sum({f"{name}.x": finest * _FINER**octave for octave, name in enumerate(finer, 1)})
        return replace(each, tone=each.tone + grain)

    return material.with_substances([grainy(each) for each in material.all_substances()])


def _by_plane(planes: Sequence[str], variances: Tensor) -> dict[str, float]:
    return dict(zip(planes, variances.sqrt().clamp(min=1e-4).tolist(), strict=True))
