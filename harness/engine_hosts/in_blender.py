"""Runs where bpy is. Draws each Script node's views as emission: side by side on planes, or on shapes."""

import json
import math
import sys
from pathlib import Path

import bpy
import numpy as np
from mathutils import Vector

request = json.loads(Path(sys.argv[1]).read_text())
width, height = request["width"], request["height"]
bpy.ops.wm.read_factory_settings(use_empty=True)
bpy.ops.preferences.addon_enable(module="cycles")
from cycles import osl  # noqa: E402

scene = bpy.context.scene
scene.render.engine = "CYCLES"
width *= 1 if "shapes" in request else 4
scene.render.resolution_x, scene.render.resolution_y = width, height
scene.render.film_transparent = True
scene.render.threads_mode, scene.render.threads = "FIXED", 1
scene.render.image_settings.file_format = "OPEN_EXR"
# One ray through the centre of each pixel.
settings = {
    "shading_system": True,
    "samples": 1,
    "filter_width": 0.01,
    "use_denoising": False,
    "max_bounces": 0,
}
for name, value in settings.items():
    setattr(scene.cycles, name, value)
bpy.ops.object.camera_add(location=(0, 0, 9))
scene.camera = bpy.context.object
scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", request.get("span", width / height)
material = bpy.data.materials.new("exported")
material.cycles.emission_sampling = "NONE"
for place in range(0 if "shapes" in request else 4):
    slant = math.radians(request["slant"])
    bpy.ops.mesh.primitive_plane_add(
        size=1, location=((place - 1.5) * width / 4 / height, 0, 0), rotation=(0, slant, 0)
    )
    bpy.context.object.scale.x = width / 4 / height / math.cos(slant)
    bpy.context.object.pass_index = place
    bpy.context.object.data.materials.append(material)
for kind, (x, y, z), radius, turn in request.get("shapes", ()):
    add = {"cube": "cube", "sphere": "uv_sphere"}.get(kind, kind)
    detail = {"cylinder": {"vertices": 64}, "sphere": {"segments": 64, "ring_count": 32}}.get(kind, {})
    getattr(bpy.ops.mesh, f"primitive_{add}_add")(
        location=(x, -z, y), rotation=(0, 0, math.radians(turn)), calc_uvs=False, **detail
    )
    bpy.context.object.scale = (radius,) * 3
    bpy.context.object.data.materials.append(material)
    if request["smooth"]:
        bpy.ops.object.shade_smooth_by_angle()
nodes, link = material.node_tree.nodes, material.node_tree.links.new


def connected(kind, *inputs, **properties):
    node = nodes.new(f"ShaderNode{kind}")
    for name, value in properties.items():
        setattr(node, name, value)
    for socket, given in zip(node.inputs, inputs, strict=False):
        if isinstance(given, bpy.types.NodeSocket):
            link(given, socket)
        else:
            socket.default_value = given
    return node.outputs[0] if node.outputs else None


def picture(shown, file):
    """``(H, W, 4)``, bottom row first."""
    output = next((node for node in nodes if node.type == "OUTPUT_MATERIAL"), None) or nodes.new(
        "ShaderNodeOutputMaterial"
    )
    link(connected("Emission", shown), output.inputs[0])
    scene.render.filepath = str(Path(file).with_suffix(".exr"))
    bpy.ops.render.render(write_still=True)
    return np.array(bpy.data.images.load(scene.render.filepath).pixels[:], np.float32).reshape(
        height, width, 4
    )


def on_planes(script, file):
    half, place = (0.5, 0.5, 0.5), nodes.new("ShaderNodeObjectInfo").outputs["Object Index"]
    normal = connected("VectorMath", script.outputs["Normal"], half, half, operation="MULTIPLY_ADD")
    shown = script.outputs["Color"]
    for index, view in enumerate([script.outputs["Roughness"], normal, script.outputs["Metalness"]]):
        shown = connected(
            "MixRGB", connected("Math", place, index + 0.5, operation="GREATER_THAN"), shown, view
        )
    yield picture(shown, file)


def on_shapes(script, file):
    for x, y, z in request["eyes"]:
        scene.camera.location = x, -z, y + 0.3
        scene.camera.rotation_euler = Vector((x, -z, y)).to_track_quat("Z", "Y").to_euler()
        yield picture(script.outputs["Color"], file)
        for vector in (script.outputs["Normal"], nodes.new("ShaderNodeNewGeometry").outputs["Position"]):
            # Emission cannot be negative.
            pixels = picture(connected("VectorMath", vector, (4, 4, 4)), file)
            yield (pixels - (4, 4, 4, 0))[..., [0, 2, 1, 3]].astype(np.float32) * np.float32([1, 1, -1, 1])


for job in request["jobs"]:
    nodes.clear()
    script = nodes.new("ShaderNodeScript")
    script.mode, script.filepath = "EXTERNAL", job["file"]
    if not osl.update_script_node(script, lambda *_: None):
        continue
    for names, value in job["changes"]:
        next(filter(None, map(script.inputs.get, names))).default_value = value
    pictures = list((on_shapes if "shapes" in request else on_planes)(script, job["file"]))
    np.save(Path(job["file"]).with_suffix(".npy"), pictures)
