"""A glTF 2.0 material on a rectangle, which importers need in order to show it."""

import base64
import json
import struct
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..core.channels import CHANNELS
from ..core.errors import ShaderfitError
from ..io.files import digest
from ..io.results import OWN_DIGEST, sealed
from ..io.text import read_json

FILE = "material.gltf"
_GENERATOR = "shaderfit"
_FLOAT, _UNSIGNED_SHORT, _VERTICES, _INDICES, _REPEAT = 5126, 5123, 34962, 34963, 10497


def listed_files(folder: Path) -> dict[str, object]:
    """The digest of each file that an earlier export wrote in the folder."""
    with suppress(ShaderfitError, LookupError, TypeError):
        content = read_json(folder / FILE)
        if content["asset"]["generator"] == _GENERATOR:
            # Version 0.1.0 did not list this file itself.
            return {FILE: digest(folder / FILE), **content["extras"]["sha256"]}
    return {}


def document(
    name: str, metres: tuple[float, float], files: Mapping[str, str | None], transparent: bool
) -> bytes:
    """A rectangle of this width and height that faces +Z, with those of the maps that are among ``files``.

    It keeps their digests, by which a later export knows them from the user's own.
    """
    # glTF reads roughness from green and metalness from blue. In a grey image, green is the grey.
    packed = "orm.png" if "metalness.png" in files else "roughness.png"
    used = [file for file in ("color.png", "normal_gl.png", packed, "ao.png") if file in files]
    surface: dict[str, Any] = {"baseColorTexture": {"index": 0}, "metallicFactor": float(packed == "orm.png")}
    material = {
        "name": name,
        "pbrMetallicRoughness": surface,
        "alphaMode": "BLEND" if transparent else "OPAQUE",
    }
    if "normal_gl.png" in used:
        material["normalTexture"] = {"index": used.index("normal_gl.png")}
    if packed in used:
        surface["metallicRoughnessTexture"] = {"index": used.index(packed)}
    else:
        surface["roughnessFactor"] = CHANNELS["roughness"].default
    if "ao.png" in used:
        material["occlusionTexture"] = {"index": used.index("ao.png")}
    content = {
        "asset": {"version": "2.0", "generator": _GENERATOR},
        "extras": {"sha256": {**files, FILE: OWN_DIGEST}},
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [{"name": name, "mesh": 0}],
        "materials": [material],
        "textures": [{"source": index, "sampler": 0} for index in range(len(used))],
        "images": [{"uri": file} for file in used],
        "samplers": [{"wrapS": _REPEAT, "wrapT": _REPEAT}],
        **_rectangle(*struct.unpack("2f", struct.pack("2f", metres[0] / 2, metres[1] / 2))),
    }
    return sealed(json.dumps(content, indent=2) + "\n")


def _rectangle(x: float, y: float) -> dict[str, Any]:
    attributes: dict[str, list[float]] = {
        "POSITION": [-x, -y, 0, x, -y, 0, x, y, 0, -x, y, 0],
        "NORMAL": [0.0, 0.0, 1.0] * 4,
        "TANGENT": [1.0, 0.0, 0.0, 1.0] * 4,
        "TEXCOORD_0": [0, 1, 1, 1, 1, 0, 0, 0],  # glTF's v runs down the image.
    }
    data = b""
    views: list[dict[str, int]] = []
    accessors: list[dict[str, Any]] = []
    for numbers in attributes.values():
        kind = f"VEC{len(numbers) // 4}"
        accessors.append({"bufferView": len(views), "componentType": _FLOAT, "count": 4, "type": kind})
        views.append(
            {"buffer": 0, "byteOffset": len(data), "byteLength": 4 * len(numbers), "target": _VERTICES}
        )
        data += struct.pack(f"<{len(numbers)}f", *numbers)
    accessors[0] |= {"min": [-x, -y, 0], "max": [x, y, 0]}
    accessors.append(
        {"bufferView": len(views), "componentType": _UNSIGNED_SHORT, "count": 6, "type": "SCALAR"}
    )
    views.append({"buffer": 0, "byteOffset": len(data), "byteLength": 12, "target": _INDICES})
    data += struct.pack("<6H", 0, 1, 2, 0, 2, 3)
    numbered = {name: index for index, name in enumerate(attributes)}
    uri = "data:application/octet-stream;base64," + base64.b64encode(data).decode()
    return {
        "meshes": [{"primitives": [{"attributes": numbered, "indices": len(numbered), "material": 0}]}],
        "accessors": accessors,
        "bufferViews": views,
        "buffers": [{"byteLength": len(data), "uri": uri}],
    }
