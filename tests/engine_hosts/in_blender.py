"""Runs where bpy is. Draws each Script node's views side by side, as emission."""

import json
import sys
from pathlib import Path

import bpy
import numpy as np

request = json.loads(Path(sys.argv[1]).read_text())
width, height = request["width"], request["height"]
bpy.ops.wm.read_factory_settings(use_empty=True)
bpy.ops.preferences.addon_enable(module="cycles")
from cycles import osl  # noqa: E402

scene = bpy.context.scene
scene.render.engine = "CYCLES"
scene.render.resolution_x, scene.render.resolution_y = 4 * width, height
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
bpy.ops.object.camera_add(location=(0, 0, 1))
scene.camera = bpy.context.object
scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", 4 * width / height
material = bpy.data.materials.new("exported")
material.cycles.emission_sampling = "NONE"
for place in range(4):
    bpy.ops.mesh.primitive_plane_add(size=1, location=((place - 1.5) * width / height, 0, 0))
    bpy.context.object.scale.x = width / height
    bpy.context.object.pass_index = place
    bpy.context.object.data.materials.append(material)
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


for job in request["jobs"]:
    nodes.clear()
    script = nodes.new("ShaderNodeScript")
    script.mode, script.filepath = "EXTERNAL", job["file"]
    if not osl.update_script_node(script, lambda *_: None):
        continue
    for names, value in job["changes"]:
        next(filter(None, map(script.inputs.get, names))).default_value = value
    half, place = (0.5, 0.5, 0.5), nodes.new("ShaderNodeObjectInfo").outputs["Object Index"]
    normal = connected("VectorMath", script.outputs["Normal"], half, half, operation="MULTIPLY_ADD")
    shown = script.outputs["Color"]
    for index, view in enumerate([script.outputs["Roughness"], normal, script.outputs["Metalness"]]):
        shown = connected(
            "MixRGB", connected("Math", place, index + 0.5, operation="GREATER_THAN"), shown, view
        )
    connected("OutputMaterial", connected("Emission", shown))
    scene.render.filepath = str(Path(job["file"]).with_suffix(".exr"))
    bpy.ops.render.render(write_still=True)
    pixels = np.array(bpy.data.images.load(scene.render.filepath).pixels[:], np.float32)
    np.save(Path(job["file"]).with_suffix(".npy"), pixels.reshape(height, 4 * width, 4))
