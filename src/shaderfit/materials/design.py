"""A material as training takes it, with the units of its numbers and what holds it."""

from dataclasses import dataclass

from torch import Tensor

from .joints import Joints
from .model import Field, Material, Sum
from .picture import Picture
from .pieces import Pieces
from .planes import BEVELS
from .priors import Relief
from .unknowns import Units

# Where no map shows it, training keeps at least this share of the first relief.
KEPT = 0.7
# With their bevels, joints lie about this many times as deep as their own substance does.
_DEPTH_IN_RISES = 2.3
# In scans, their albedo is up to this much paler beside the faces' than a photograph shows.
_SHADED = 1.15


@dataclass(frozen=True, eq=False)
class Design:
    """Attributes:
    shares: The mean that each substance's mask should have, but for the base's.
    regions: Where the picture shows each substance.
    palettes: Colours ``(N, 3)`` of each region, the most typical hues first, which its substance keeps to.
    relief: What its slopes are held near.
    floors: The least relief that the pieces keep, with the least depth of their joints as its constant.
    joints: What else holds them, if they have any and no map shows it.
    crags: The least hills and ledges that the ground keeps.
    octaves: The noises of every size.
    bare: The names of the substances that become metal after training.
    """

    material: Material
    units: Units
    shares: tuple[float, ...]
    regions: tuple[Tensor, ...]
    palettes: tuple[Tensor, ...]
    pieces: Pieces | None
    relief: Relief
    floors: Sum
    joints: Joints | None
    crags: Sum
    octaves: tuple[Field, ...]
    bare: tuple[str, ...] = ()

    @property
    def located(self) -> bool:
        """Whether it has pieces that were found in the picture, and not guessed."""
        return self.pieces is not None and self.pieces.layout.located


def floors_of(material: Material, picture: Picture, pieces: Pieces | None) -> Sum:
    """Under soft light, paint would otherwise take the place of the pieces' relief."""
    structure = material.structure
    if structure is None or pieces is None or "height" in picture.given:
        return Sum()
    # A stud's height is a guess from its width. Other profiles have their kind's tilt.
    profile = pieces.profile * (KEPT if pieces.is_studded else 1.0)
    if structure.joint is None:
        return profile
    planes = [
        *structure.bulge.terms,
        *["form.w"] * (not structure.is_jointed),
        *BEVELS * (not structure.is_foliage),
    ]
    # A bevel that starts level may fall towards the joints, but not rise.
    kept = {plane: structure.relief.terms.get(plane, 0.0) or -1e-9 for plane in planes}
    return Sum(kept, structure.joint.rise) * KEPT + profile


def joints_of(floors: Sum, picture: Picture, pieces: Pieces | None) -> Joints | None:
    if pieces is None or pieces.joints is None or not floors.constant:
        return None
    joints, faces = (float(picture.maps.color[:, each].mean()) for each in (pieces.joints, pieces.faces))
    # Shadow alone can darken a joint, but what shows through a gap lies in the dark under any light.
    palest = max(_SHADED * joints / max(faces, 0.02), 0.05 if pieces.is_gaping else 1.0)
    return Joints(-0.01 * _DEPTH_IN_RISES * floors.constant, palest, pieces.layout.located)


def unit_sizes(picture: Picture, pieces: Pieces | None) -> dict[str, float]:
    """For each unit that the model names, a change that is about as visible as any other's."""
    pixels = picture.maps.color[:, picture.shown]
    grey = float(pixels.mean()) + 0.02
    contrast = (float(pixels.mean(0).std(correction=0)) + 0.002) / grey
    of_one_hue = pixels.mean(0) * (pixels.mean(1) / pixels.mean().clamp(min=1e-3))[:, None]
    chroma = (float((pixels - of_one_hue).std(1, correction=0).mean()) + 0.001) / grey
    slope, mapped = 100 * (picture.tilt + 0.002) / picture.rows, "roughness" in picture.given
    sizes = dict.fromkeys(("level", "outline", "coverage"), 4.0) | {"contrast": 2.0, "share": 1.0}
    sizes |= {"tone": contrast, "color": 2.4 * contrast, "chroma": 2.4 * chroma, "tint": 0.5 * chroma}
    sizes |= {"height": slope, "relief": slope, "step": 4 * slope, "follows": 0.3 / slope}
    # A flash shows how the gloss varies, and a polish is even.
    varies = picture.light.flash > 0 and picture.form != "polished"
    gloss = 0.1 if mapped else 0.2 * float(picture.maps.roughness.mean()) ** 2 * varies
    sizes |= {"gloss": gloss, "roughness": 0.1, "mean roughness": 0.1 * mapped}
    if pieces is not None:
        joint = 0.02 + 2.0 / (pieces.structure.pieces.size * picture.rows)
        # A board's edges stay crisp, and nearly straight.
        sawn = pieces.layout.is_boarded and "height" not in picture.given
        sizes |= {"joint": joint, "chipping": 0.0 if pieces.layout.wooden else 0.06 if sawn else 0.15}
        if pieces.profile.terms or (pieces.is_inlaid and "height" not in picture.given):
            # Marks and noise would otherwise outgrow that shape, or sink into it to darken its rims.
            sizes["step"] = 0.2 * slope
            sizes |= {} if pieces.is_studded else {"height": 0.3 * slope, "relief": 0.3 * slope}
        sizes |= {} if sawn else {"softness": joint, "relative": 1.0}
    return sizes
