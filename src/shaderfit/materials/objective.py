"""What a material's windows are compared with: the statistics of the photograph, under its light."""

import math
from collections.abc import Sequence
from functools import cached_property

import torch
from torch import Tensor
from torch.nn import functional

from ..core.errors import ShaderfitError
from ..fitting.filters import halve
from ..fitting.losses import LOSSES, PATCH_SHARE, Loss, method_of
from ..fitting.losses.network import Network, load_network, quickest_dtype
from ..fitting.losses.patches import Patches
from ..fitting.losses.weights import NoWeightsError
from ..fitting.model.lighting import Light, Maps, slopes
from .picture import Picture
from .shading import mean_tilt, unshaded
from .views import COARSE, View, patches_of

# The side of the windows that the network sees, in pixels. The time of a step grows with their area.
_WINDOW, _FINE_WINDOW = 176, 160
# The far view is also compared at half its size, with this weight, so that broad patches stay broad.
_BROADEST = 0.7
# The weight of the network's last stage in the far view. It tells ripples from streaks and folds from stains,
# which the earlier stages hardly do. Its gradient is noisy, so more of it, or any near by, gives worse fits.
_SUBJECT = 0.9
# Until this share of the training, the far view is drawn at half size, which is quicker than halving it.
_EXACT_FROM = 0.6
# A set of maps is also compared under a low sun from two sides, in paler colours that show its relief.
_RAKING = tuple(Light(sun=0.75, sky=0.25, azimuth=azimuth, elevation=35.0) for azimuth in (135.0, 250.0))
# The weights of the logs of the errors in the tilts of the grain, the bumps and the hills, where the height
# is given and where it is estimated; and in the albedo's contrast.
_GIVEN_TILTS, _TILTS, _PAINT = (0.8, 0.3, 0.15), (0.35, 0.3, 0.3), 0.3
# That of the error in the relief's direction. Without it, ridges that run with the sun give the tilt unseen.
_LEANING = 0.5
# Tilts below this are all but level, and in full sun the hills may be this many times steeper than estimated.
_LEVEL, _SUNNY_HILLS = 0.005, 2.0
# ImageNet's class of stone walls. No tuning picture without pieces gets a fifth of this probability for it.
_STONE_WALL, _LIKELY = 825, 0.05
# The costs of colours that a screen cannot show, and of a height that is unlike the albedo's lightness.
# Soft light doubles the second, since paint would otherwise draw the hollows.
_EXCESS, _DARK_IS_LOW = 30.0, 0.045


def chosen_network(loss: str | Loss, device: torch.device) -> tuple[Network | None, tuple[str, ...]]:
    """The network that a fit's ``loss`` asks for, and a note if the fit has to do without it."""
    if not (method := method_of(loss)).composes:
        known = " or ".join(repr(name) for name, one in LOSSES.items() if one.composes and one.function)
        raise ShaderfitError(
            f"a material is composed by loss={known}; for another loss, compose it first and then refine it"
        )
    try:
        return None if method.network is False else load_network(device, quickest_dtype(device)), ()
    except NoWeightsError as error:
        if method.network:
            raise
        return None, (f"Composed by the texture loss, which is less faithful, because {error}.",)


class Objective:
    """The views that training takes in turn, and what holds the split between paint and shading.

    With no network, it compares patches alone.

    Attributes:
        quick: The far view, drawn at half size.
        overview: All of the picture at half size.
    """

    def __init__(self, picture: Picture, network: Network | None) -> None:
        self.network, self.picture = network, picture
        photo = picture.photo
        half = photo.halved()
        self.far = View(picture, network, 2 * _WINDOW, (0.0, 1.0, _BROADEST), photo, _SUBJECT)
        self.quick = View(picture, network, _WINDOW, (1.0, _BROADEST), half, _SUBJECT)
        self.near = View(picture, network, _WINDOW, (1.0,), photo)
        self.overview = View(picture, network, half.color.numel(), (1.0,), half)
        self._views = [self.far, self.near]
        if "height" in picture.given:
            self._views.append(View(picture, network, 2 * _WINDOW - 64, (0.0, 1.0), _RAKING[0]))
            self._views.append(View(picture, network, _WINDOW, (1.0,), _RAKING[1]))
        if picture.large is not None:
            self._views.append(View(picture, network, _FINE_WINDOW, (1.0,), picture.large))

    @property
    def name(self) -> str:
        return "texture" if self.network is None else "perceptual"

    @cached_property
    def is_stonework(self) -> bool:
        """Whether the network sees stones or bricks, which noise can imitate in colour but not in relief."""
        return self.network is not None and bool(
            self.network.classes(self.overview.subject)[0, _STONE_WALL] > _LIKELY
        )

    def view(self, step: int, progress: float) -> tuple[View, int]:
        """The view for a step, and how often it has had its turn."""
        turn, index = divmod(step, len(self._views))
        return self.quick if index == 0 and progress < _EXACT_FROM else self._views[index], turn

    def errors(
        self,
        maps: Maps,
        light: Light,
        view: View,
        turn: int,
        joint: Tensor | None = None,
        sides: tuple[float, float] = (1.0, 1.0),
    ) -> tuple[Tensor, Tensor]:
        """Residuals, and a loss that is added to their squares.

        ``joint`` is the joints' share, and ``sides`` weighs an estimated tilt's shortfall and its excess.
        """
        residuals, loss = view.compare(view.image(maps, light, view.places[turn % len(view.places)]))
        # A clamp would hide such colours from training.
        loss = loss + _EXCESS * (maps.color - maps.color.detach().clamp(0, 1)).square().mean()
        if view.zoom == 1 and "roughness" in self.picture.given:
            found = Patches.of(self._beside(maps)[None], COARSE).distance(self._wanted_maps)[0]
            loss = loss + found * (1.0 if self.network is None else PATCH_SHARE)
        if view.zoom >= 1 and "height" not in self.picture.given:
            soft = self.picture.light.sky + self.picture.light.flash
            loss = loss + _DARK_IS_LOW * (1 + min(soft, 1.0)) * self._unlike_lightness(maps, joint)
        return torch.cat([residuals, self._priors(maps, view, sides)]), loss

    def glance(self, maps: Maps, light: Light) -> tuple[float, float]:
        """Of maps over the whole picture at half its size."""
        return self.overview.glance(self.overview.image(maps, light, self.overview.places[0]))

    def _priors(self, maps: Maps, view: View, sides: tuple[float, float]) -> Tensor:
        """Residuals that keep the tilt and the albedo's contrast near what the evidence says."""
        picture, parts = self.picture, [maps.color.new_zeros(())]
        if view.zoom == 1:
            weights = _GIVEN_TILTS if "height" in picture.given else _TILTS
            bands, (tilts, leanings) = self._bands(maps.height), self._wanted_relief
            errors = (_tilts(bands) / tilts).log()
            if "height" not in picture.given:
                errors = sides[0] * errors.clamp(max=0) + sides[1] * errors.relu()
            parts += (_LEANING * (_leanings(bands) - leanings)).unbind()
            # Under soft light, hills cost nothing and show nothing, so they would grow without bound.
            floor = -math.inf if "height" in picture.given else 0.0
            parts += [weights[0] * errors[0], weights[1] * errors[1], weights[2] * errors[2].clamp(min=floor)]
        if picture.light.shades and view.zoom <= 1:
            contrast = (maps.color.mean(0).var() + 1e-8).sqrt()
            parts.append(_PAINT * ((contrast + 0.003) / (picture.paint * view.contrast + 0.003)).log())
        return torch.stack(parts)

    def _bands(self, height: Tensor) -> tuple[Tensor, ...]:
        """The grain, the bumps and the hills, each in its own pixels."""
        height = height * self.picture.rows
        bumps = halve(halve(height)) / 4
        hills = _smoothed(bumps, 5)
        if "height" in self.picture.given:
            return height, bumps, hills
        return height - _smoothed(height, 21), bumps - hills, hills

    @cached_property
    def _wanted_relief(self) -> tuple[Tensor, Tensor]:
        """The tilts and the leanings. The sun can show more hills than the first estimate has."""
        bands = self._bands(self.picture.maps.height)
        tilts, sun = _tilts(bands), 0.0 if "height" in self.picture.given else float(self.picture.light.sun)
        return tilts * tilts.new_tensor([1.0, 1.0, 1 + _SUNNY_HILLS * sun**2]), _leanings(bands)

    def _unlike_lightness(self, maps: Maps, joint: Tensor | None) -> Tensor:
        """What is dark is taken to lie low, away from the joints."""
        lightness = (maps.color.detach().mean(0).clamp(min=0) + 0.1).log()
        weight, faces = torch.zeros_like(lightness), torch.ones_like(lightness)
        if joint is not None:
            faces = 1 - (3 * joint.detach()).clamp(0, 1)
            # Pale joints would otherwise raise the rims beside them.
            lightness = ((lightness * faces).sum() / (faces.sum() + 1e-6)).lerp(lightness, faces)
        weight[3:-3, 3:-3] = -functional.max_pool2d(-faces[None], 7, 1)[0]
        rises = slopes(maps.height), slopes(unshaded(lightness, Light(), self.picture.tilt)[None])
        own, wanted = (functional.normalize((rise * weight).flatten(), dim=0, eps=1e-6) for rise in rises)
        return 1 - own @ wanted

    def _beside(self, maps: Maps) -> Tensor:
        """The roughness beside the lightness and the slopes, so that patches also compare how they agree."""
        wanted = self.picture.maps
        parts = [maps.color.mean(0, keepdim=True) / (wanted.color.std() + 1e-3)]
        parts.append(maps.roughness / wanted.roughness.std().clamp(min=0.01))
        if "height" in self.picture.given:
            parts.append(slopes(maps.height * self.picture.rows) / (self.picture.tilt + 0.01))
        return torch.cat(parts)

    @cached_property
    def _wanted_maps(self) -> Patches:
        weight = self.picture.photo.weight
        return patches_of(
            self._beside(self.picture.maps)[None], COARSE, None if weight is None else weight[None]
        )


def _tilts(bands: Sequence[Tensor]) -> Tensor:
    return torch.stack([mean_tilt(band) for band in bands]) + _LEVEL


def _leanings(bands: Sequence[Tensor]) -> Tensor:
    """Which way the grain and the bumps run: the cosine and the sine of twice the angle, in the mean."""
    parts = []
    for right, up in map(slopes, bands[:2]):
        total = (right * right + up * up).mean() + _LEVEL**2
        parts += [(right * right - up * up).mean() / total, 2 * (right * up).mean() / total]
    return torch.stack(parts)


def _smoothed(plane: Tensor, side: int) -> Tensor:
    for kernel in ((side, 1), (1, side)):
        sides = [length // 2 for length in kernel[::-1] for _ in range(2)]
        plane = functional.avg_pool2d(functional.pad(plane, sides, "replicate"), kernel, 1)
    return plane
