"""Godot 4, where ``godot`` is on the PATH. It needs a display, and uses its Compatibility renderer."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import shaderfit as sf
from harness.browser import canvas_image

from . import SIZE, VIEWS, Case, spellings
from .godot_language import faults

PROJECT = """config_version=5
[application]
run/main_scene="res://main.tscn"
[rendering]
renderer/rendering_method="gl_compatibility"
"""
SCENE = """[gd_scene format=3]
[ext_resource type="Script" path="res://main.gd" id="1"]
[node name="Main" type="Node"]
script = ExtResource("1")
"""
SCRIPT = """extends Node

func _ready():
    var request = JSON.parse_string(FileAccess.get_file_as_string("res://jobs.json"))
    var viewport = SubViewport.new()
    viewport.size = Vector2i(request.width, request.height)
    viewport.render_target_update_mode = SubViewport.UPDATE_ALWAYS
    var camera = Camera3D.new()
    camera.set_orthogonal(1.0, 0.5, 2.0)
    camera.position.z = 1.0
    var square = MeshInstance3D.new()
    square.mesh = QuadMesh.new()
    square.mesh.size = Vector2(request.width / request.height, 1.0)
    viewport.add_child(camera)
    viewport.add_child(square)
    add_child(viewport)
    for job in request.jobs:
        var material = ShaderMaterial.new()
        material.shader = Shader.new()
        material.shader.code = job.code
        square.material_override = material
        for name in job.changes:
            var value = job.changes[name]
            if value is Array and len(value) == 2:
                value = Vector2(value[0], value[1])
            elif value is Array:
                value = Color(value[0], value[1], value[2])
            elif value is String:
                var image = Image.new()
                image.load_png_from_buffer(FileAccess.get_file_as_bytes("res://" + value))
                value = ImageTexture.create_from_image(image)
            material.set_shader_parameter(name, value)
        for view in 4:
            material.set_shader_parameter("view", view)
            await RenderingServer.frame_post_draw
            await RenderingServer.frame_post_draw
            var picture = viewport.get_texture().get_image()
            print("PICTURE ,", Marshalls.raw_to_base64(picture.save_png_to_buffer()))
    get_tree().quit()
"""


def loaded_back(cases: list[Case], folder: Path):
    """Not the engine: the file as shaderfit reads it, which has no normals."""
    for case in cases:
        path = case.export("godot", folder / "material.gdshader")
        code = path.read_text("utf-8")
        assert not faults(code), (case.shader.name, faults(code))
        again = sf.load(path)
        changes = {_input(code, name): value for name, value in case.changes.items()}
        views = Case(again, changes).expected
        yield {view: views[view] for view in VIEWS if view != "normal"}


def _input(code: str, name: str) -> str:
    return next(each for each in spellings(name) if re.search(rf"^uniform \w+ {each}\b", code, re.MULTILINE))


def draw(cases: list[Case], folder: Path):
    if not (godot := shutil.which("godot")):
        pytest.skip("godot is not on the PATH")
    jobs = []
    for case in cases:
        code = case.export("godot", folder / "material.txt").read_text("utf-8")
        normal = "NORMAL_MAP" if "NORMAL_MAP =" in code else "vec3(0.5, 0.5, 1.0)"
        code = code.replace(
            "shader_type spatial;", "shader_type spatial; render_mode unshaded; uniform int view;"
        )
        code = (
            f"{code.rstrip()[:-1]} vec3 views[4] = {{ALBEDO, vec3(ROUGHNESS), {normal}, vec3(METALLIC)}};"
            " ALBEDO = views[view]; }"
        )
        changes = {
            _input(code, k): Path(shutil.copy(v, folder)).name if isinstance(v, Path) else v
            for k, v in case.changes.items()
        }
        jobs.append({"code": code, "changes": changes})
    files = {"project.godot": PROJECT, "main.tscn": SCENE, "main.gd": SCRIPT}
    for name, text in (files | {"jobs.json": json.dumps({"jobs": jobs, **SIZE})}).items():
        (folder / name).write_text(text, "utf-8")
    display = ["xvfb-run", "--auto-servernum"] if shutil.which("xvfb-run") else []
    command = [*display, godot, "--path", folder, "--audio-driver", "Dummy"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=1800)
    pictures = re.findall(r"^PICTURE (\S+)", done.stdout, re.MULTILINE)
    assert "SHADER ERROR" not in done.stderr and len(pictures) == 4 * len(cases), done.stderr[:3000]
    for start in range(0, len(pictures), 4):
        yield dict(zip(VIEWS, map(canvas_image, pictures[start : start + 4]), strict=True))
