"""What a material's windows are compared with: the statistics of the photograph, under its light."""

from functools import cached_property

import torch
from torch import Tensor

from ..fitting.losses import PATCH_SHARE
from ..fitting.losses.network import Network
from ..fitting.losses.patches import Patches
from ..fitting.model.lighting import Light, Maps, slopes
from .picture import Picture
from .views import COARSE, View, patches_of

# The side of the windows that the network sees, in pixels. The time of a step grows with their area.
_WINDOW, _FINE_WINDOW = 176, 160
# The far view is also compared at half its size, with this weight, so that broad patches stay broad.
_BROADEST = 0.7
# The weight of the network's last stage in the far view. It tells ripples from streaks and folds from stains,
# which the earlier stages hardly do. Its gradient is noisy, so more of it, or any near by, gives worse fits.
_SUBJECT = 0.9
# What the distance from the target's subject counts for, beside a sketch's loss.
_SKETCHED_SUBJECT = 2.0
# Until this share of the training, the far view is drawn at half size, which is quicker than halving it.
_EXACT_FROM = 0.6
# A set of maps is also compared under a low sun from two sides, in paler colours that show its relief.
_RAKING = tuple(Light(sun=0.75, sky=0.25, azimuth=azimuth, elevation=35.0) for azimuth in (135.0, 250.0))
# ImageNet's class of stone walls. No tuning picture without pieces gets a fifth of this probability for it,
# and no heap of stones among them gets over 0.61.
_STONE_WALL, _LIKELY, _SURE = 825, 0.05, 0.9
# The ledges of solid rock get a little of it too, so that needs more.
_LIKELY_OF_ROCK = 0.3
# The cost of colours that a screen cannot show.
_EXCESS = 30.0


class Objective:
    """The views that training takes in turn. With no network, they compare patches alone.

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
        self.overview = View(picture, network, half.color.numel(), (1.0,), half, _SUBJECT)
        self._views = [self.far, self.near]
        if "height" in picture.given:
            self._views.append(View(picture, network, 2 * _WINDOW - 64, (0.0, 1.0), _RAKING[0]))
            self._views.append(View(picture, network, _WINDOW, (1.0,), _RAKING[1]))
        if picture.large is not None:
            self._views.append(View(picture, network, _FINE_WINDOW, (1.0,), picture.large))

    @property
    def name(self) -> str:
        return "texture" if self.network is None else "perceptual"

    @property
    def is_stonework(self) -> bool:
        """Whether a network sees stones or bricks, which noise can imitate in colour but not in relief."""
        least = _LIKELY_OF_ROCK if self.picture.is_solid_rock else _LIKELY
        return self.picture.form == "bricks" or self._stone_wall > least

    @property
    def is_pieced(self) -> bool:
        """Whether either network sees pieces of some kind, so that plain matter will not do."""
        return self.is_stonework or (self.picture.kind is not None and self.picture.kind.is_pieced)

    @property
    def is_wall(self) -> bool:
        """Whether it is sure that they were laid, and are no heap."""
        return self._stone_wall > _SURE

    @cached_property
    def _stone_wall(self) -> float:
        return (
            0.0
            if self.network is None
            else float(self.network.classes(self.overview.subject)[0, _STONE_WALL])
        )

    def view(self, step: int, progress: float) -> tuple[View, int]:
        """The view for a step, and how often it has had its turn."""
        turn, index = divmod(step, len(self._views))
        return self.quick if index == 0 and progress < _EXACT_FROM else self._views[index], turn

    def errors(self, maps: Maps, light: Light, view: View, turn: int) -> tuple[Tensor, Tensor]:
        """Residuals, and a loss that is added to their squares."""
        residuals, loss = view.compare(view.image(maps, light, view.places[turn % len(view.places)]))
        # A clamp would hide such colours from training.
        loss = loss + _EXCESS * (maps.color - maps.color.detach().clamp(0, 1)).square().mean()
        if view.zoom == 1 and "roughness" in self.picture.given:
            found = Patches.of(self._beside(maps)[None], COARSE).distance(self._wanted_maps)[0]
            loss = loss + found * (1.0 if self.network is None else PATCH_SHARE)
        return residuals, loss

    def glance(self, maps: Maps, light: Light) -> tuple[float, float]:
        """Of maps over the whole picture at half its size."""
        return self.overview.glance(self.overview.image(maps, light, self.overview.places[0]))

    def score(self, maps: Maps) -> float:
        """Of a sketch, as ``glance`` takes it."""
        loss, subject = self.glance(maps, self.picture.light)
        return loss + _SKETCHED_SUBJECT * subject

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
