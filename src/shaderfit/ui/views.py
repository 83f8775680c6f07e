"""The views that the window and the widget offer, and what each needs."""

from typing import NamedTuple

from ..core.channels import CHANNELS
from ..shader import Shader
from .workbench import Workbench


class View(NamedTuple):
    """``needs`` holds ``"photo"``, ``"picture"`` (a shader, or a draft of one), ``"shader"``, ``"glsl"``,
    or the name of an output."""

    hint: str
    needs: tuple[str, ...]


VIEWS = {
    "Photo": View("Mark the surface, and paint out what is in the way", ("photo",)),
    "Split": View("The target on the left and the fit on the right", ("photo", "picture")),
    "Difference": View("Where the fit and the target differ", ("photo", "shader")),
    "Colour": View("The flat, unlit material", ("picture",)),
    "Lit": View("On a plane, under a light that you can drag", ("shader",)),
    "Sphere": View("On a sphere, under a light that you can drag", ("shader",)),
    "Height": View(CHANNELS["height"].hint, ("shader", "height")),
    "Normals": View("From the height, with green up", ("shader", "height")),
    **{name.title(): View(channel.hint, ("shader", name)) for name, channel in CHANNELS.items()},
    "Torch": View("The differentiable copy", ("shader",)),
    "Parity": View("Where OpenGL and torch differ", ("shader", "glsl")),
    "Gradient": View("How each pixel changes with the parameter that was last clicked", ("shader",)),
}
# These are for whoever writes a shader, and stand apart in a menu.
FOR_AUTHORS = ("Torch", "Parity", "Gradient")
LIT = ("Lit", "Sphere")
# These show where the substance is whose controls are pointed at.
MARKING = ("Split", "Colour", *LIT)


def obstacle(view: str, workbench: Workbench) -> str | None:
    """Why a view is not available."""
    state, drafting = workbench.state, workbench.drafting
    for need in VIEWS[view].needs:
        if need == "photo":
            if state.photo is None:
                return "Drop a photograph first"
        elif drafting:
            if need != "picture":
                return "Wait for the fit, or stop it"
        elif state.shader is None:
            return "Fit a photograph, or choose a shader"
        elif need == "glsl" and not isinstance(state.shader, Shader):
            return "A shader written in torch has no GLSL to run"
        elif need in CHANNELS and need not in state.shader.outputs:
            return f"This shader has no {need} output"
    return None
