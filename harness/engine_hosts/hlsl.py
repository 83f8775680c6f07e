"""HLSL, through glslang to SPIR-V, through spirv-cross to GLSL, and then OpenGL."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import torch

import shaderfit as sf
from harness.programs import unavailable
from shaderfit.backends import opengl

from . import SIZE, VIEWS, Case, decoded, encoded, spellings

MAIN = """
struct Views {{
    float4 color : SV_Target0; float4 roughness : SV_Target1;
    float4 normal : SV_Target2; float4 metal : SV_Target3;
}};
{textures}
Views main(float4 position : SV_Position) {{
    {name}_Parameters p = {name}_defaults();
    {changes}
    float3 color, normal;
    float alpha, height, roughness, metal;
    {name}_evaluate(position.xy / p.resolution, p, {passed}color, alpha, height, roughness, normal, metal);
    Views views = {{float4(color, alpha), (float4)roughness, float4(0.5 + 0.5 * normal, 1.0), (float4)metal}};
    return views;
}}
"""


def to_glsl(source: str, folder: Path) -> str:
    for program in ("glslangValidator", "spirv-cross"):
        if not shutil.which(program):
            unavailable(f"{program} is not installed")
    (folder / "main.hlsl").write_text(source, "utf-8")
    for command in (
        "glslangValidator -D -V -S frag -e main --auto-map-bindings -o main.spv main.hlsl",
        "spirv-cross --version 330 --no-420pack-extension main.spv",
    ):
        done = subprocess.run(command.split(), cwd=folder, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def draw(cases: list[Case], folder: Path):
    for case in cases:
        text = case.export("hlsl", folder / "material.hlsl").read_text("utf-8")
        changes, images = [], {}
        for name, param in case.shader.params.items():
            value = case.changes.get(name)
            if param.kind == "sampler":
                texels = sf.load_image(value) if value else torch.tensor([0.0, 0, 0, 1]).view(4, 1, 1)
                own = spellings(name)[-1]
                images[own] = opengl.Texture(texels.numpy(), param.filter, param.wrap, param.mipmap)
            elif value is not None:
                numbers = np.ravel(decoded(value) if param.color else value).astype(float).tolist()
                member = next(each for each in spellings(name) if f"parameters.{each} =" in text)
                changes.append(f"p.{member} = float{len(numbers)}({str(numbers)[1:-1]});")
        main = MAIN.format(
            name=re.search(r"struct (\w+)_Parameters", text)[1],
            textures="".join(f"Texture2D host_{name}; SamplerState read_{name};" for name in images),
            passed="".join(f"host_{name}, read_{name}, " for name in images),
            changes="".join(changes),
        )
        glsl = to_glsl(text + main, folder)
        combined = re.findall(r"sampler2D (SPIRV_Cross_Combinedhost_(\w+?)(?:read_|SPIRV)\w+);", glsl)
        uniforms = {uniform: images[name] for uniform, name in combined}
        views = {
            view: torch.from_numpy(opengl.draw(glsl, uniforms, *SIZE.values(), location=index).copy())
            for index, view in enumerate(VIEWS)
        }
        yield views | {"color": torch.cat([encoded(views["color"][:3]), views["color"][3:]])}
