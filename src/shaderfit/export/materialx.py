"""An OpenPBR material in MaterialX 1.39, which reads the exported maps."""

from collections.abc import Collection
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ..compiler.porting.module import identifier
from ..core.channels import CHANNELS

FILE = "material.mtlx"


def document(name: str, files: Collection[str], transparent: bool, relief: float) -> bytes:
    """``relief`` is how far a height of 1 stands above a height of 0, in metres."""
    root = Element("materialx", version="1.39", colorspace="lin_rec709")

    def node(category: str, name: str, type: str, **inputs: Element | tuple[str, object]) -> Element:
        """An input is another node, or a type and a value."""
        made = SubElement(root, category, name=name, type=type)
        for key, source in inputs.items():
            if isinstance(source, Element):
                SubElement(
                    made,
                    "input",
                    name=key.rstrip("_"),
                    type=source.attrib["type"],
                    nodename=source.attrib["name"],
                )
            else:
                SubElement(made, "input", name=key, type=source[0], value=str(source[1]))
        return made

    def image(stem: str, type: str, name: str = "") -> Element:
        made = node("image", name or f"{stem}_map", type, file=("filename", f"{stem}.png"))
        if stem == "color":
            made[0].set("colorspace", "srgb_texture")
        return made

    inputs: dict[str, Element | tuple[str, object]] = {"base_color": image("color", "color3")}
    for channel, key in (("roughness", "specular_roughness"), ("metalness", "base_metalness")):
        inputs[key] = (
            image(channel, "float") if f"{channel}.png" in files else ("float", CHANNELS[channel].default)
        )
    if transparent:
        rgba = image("color", "color4", "color_and_alpha")
        inputs["geometry_opacity"] = node("extract", "alpha", "float", in_=rgba, index=("integer", 3))
    if "height.png" in files:
        inputs["geometry_normal"] = node(
            "normalmap", "normal", "vector3", in_=image("normal_gl", "vector3", "normal_map")
        )
        # It is left unconnected, since the normal map has the same slopes already.
        height = image("height", "float")
        node(
            "displacement",
            "relief",
            "displacementshader",
            displacement=height,
            scale=("float", f"{relief:.6g}"),
        )
    surface = node("open_pbr_surface", "surface", "surfaceshader", **inputs)
    node("surfacematerial", f"M_{identifier(name)}", "material", surfaceshader=surface)
    indent(root)
    return bytes(tostring(root, "utf-8", xml_declaration=True)) + b"\n"
