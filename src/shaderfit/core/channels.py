"""What a shader may say of its surface besides the colour. Everything that handles outputs reads this."""

from typing import NamedTuple


class Channel(NamedTuple):
    """An ``out float`` of this name: linear, and from 0 to 1 in a map.

    Attributes:
        default: What a shader without it is taken to give.
        hint: How to read its picture.
        godot: The variable of a spatial shader that holds it.
    """

    default: float
    hint: str
    godot: str | None = None


# In the order of `shader.outputs`, after the colour.
CHANNELS = {
    "height": Channel(0.0, "White is high"),
    # Matt, as most walls, wood and cloth are.
    "roughness": Channel(0.8, "White is matt", "ROUGHNESS"),
    "metalness": Channel(0.0, "White is bare metal", "METALLIC"),
}

# How far a height of 1 stands above a height of 0, as a share of the picture's height: the output in which a
# shader may state that, and the value where it does not.
DEPTH_OUTPUT, DEPTH = "height_depth", 0.02
