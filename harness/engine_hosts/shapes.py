"""A cube, a cylinder, a sphere and a turned wall in each host, and what a mapping does to a picture on them.

A view has y up, and is ``color``, ``normal`` and ``position``, each ``(3, H, W)`` and NaN off the shapes.
"""

import base64
from pathlib import Path

import numpy as np
import torch

import shaderfit as sf

from . import blender, encoded, three

SIZE, SLOPE = 2.0, (0.3, -0.2)
# The colour holds the coordinates. The height is a ramp, which one variant makes depend on the footprint.
RULER = """in vec2 uv; out vec4 color; out float height;
void main() {
    color = vec4(0.5 + uv / 16.0, 0.0, 1.0);
    height = dot(uv, vec2(0.3, -0.2)) * %s;
}"""
RULERS = {"plain": RULER % "1.0", "filtered": RULER % "step(length(dFdx(uv)) + length(dFdy(uv)), 10.0)"}
# The kind, centre, radius and turn about the vertical of each, in metres and degrees.
SHAPES = {
    "cube": ("cube", (-1.8, 0.3, 1.1), 0.4, 0),
    "cylinder": ("cylinder", (-0.7, 0.3, 0.3), 0.4, 0),
    "sphere": ("sphere", (0.4, 0.3, -0.5), 0.5, 0),
    "turned cube": ("cube", (1.6, 0.3, -1.4), 0.4, 25),
}
# Between them, these two show all six sides of a cube.
EYES = [(3.0, 2.4, 4.0), (-3.0, -2.4, -4.0)]
PIXELS, SPAN = (360, 108), 6.0

_THREE = """
const [file, shapes, eyes, [width, height], span, done] = arguments;
(async () => {
  const THREE = await import("three"), module = await import(file);
  const renderer = (window.renderer ??= new THREE.WebGLRenderer({ preserveDrawingBuffer: true }));
  const target = new THREE.WebGLRenderTarget(width, height, { type: THREE.FloatType });
  const material = new module.default(), view = { value: 0 }, own = material.onBeforeCompile;
  material.onBeforeCompile = (shader) => {
    own.call(material, shader);
    shader.uniforms.view = view;
    shader.fragmentShader = "uniform int view;\\n" + shader.fragmentShader.replace(
      "#include <dithering_fragment>",
      `gl_FragColor = vec4(view == 0 ? diffuseColor.rgb : view == 1 ? normal * mat3(viewMatrix)
        : (inverse(viewMatrix) * vec4(-vViewPosition, 1.0)).xyz, 1.0);`);
  };
  const scene = new THREE.Scene();
  for (const [kind, centre, radius, turn] of shapes) {
    const geometry = {
      cube: new THREE.BoxGeometry(2, 2, 2),
      cylinder: new THREE.CylinderGeometry(1, 1, 2, 64),
      sphere: new THREE.SphereGeometry(1, 64, 32),
    }[kind].deleteAttribute("uv");
    const mesh = new THREE.Mesh(geometry, material).rotateY(turn * Math.PI / 180);
    mesh.position.set(...centre);
    mesh.scale.setScalar(radius);
    scene.add(mesh);
  }
  const half = span / 2, top = half * height / width;
  const camera = new THREE.OrthographicCamera(-half, half, top, -top);
  renderer.debug.onShaderError = (gl, program, vertex, fragment) => done(gl.getShaderInfoLog(fragment));
  renderer.setRenderTarget(target);
  renderer.setClearAlpha(0);
  const pictures = [];
  for (const eye of eyes) for (view.value = 0; view.value < 3; view.value++) {
    camera.position.set(eye[0], eye[1] + 0.3, eye[2]);
    camera.lookAt(0, 0.3, 0);
    renderer.render(scene, camera);
    const pixels = new Float32Array(4 * width * height);
    renderer.readRenderTargetPixels(target, 0, 0, width, height, pixels);
    pictures.push(new Uint8Array(pixels.buffer).toBase64());
  }
  renderer.setRenderTarget(null);
  done(pictures);
})().catch((error) => done(String(error)));
"""


def _export(source: str, to: str, path: Path) -> Path:
    return sf.Shader(source).export(to, path, mapping="triplanar", size=SIZE, depth=1.0)[0]


def _views(pictures):
    """From RGBA pictures, bottom row first: each view's three in turn."""
    planes = [
        torch.from_numpy(np.array(each)).view(PIXELS[1], PIXELS[0], 4).permute(2, 0, 1) for each in pictures
    ]
    planes = [each[:3].where(each[3] > 0.99, torch.nan).double() for each in planes]
    return [
        dict(zip(("color", "normal", "position"), planes[at : at + 3], strict=True))
        for at in range(0, len(planes), 3)
    ]


def in_three(sources: list[str], folder: Path, page):
    with three.opened(page, folder):
        for index, source in enumerate(sources):
            file = _export(source, "three", folder / f"shapes{index}.js")
            found = page.execute_async_script(
                _THREE, f"./{file.name}", list(SHAPES.values()), EYES, PIXELS, SPAN
            )
            assert isinstance(found, list), found
            yield _views(np.frombuffer(base64.b64decode(text), np.float32) for text in found)


def in_blender(sources: list[str], folder: Path, smooth: bool = True):
    files = [
        str(_export(source, "osl", folder / f"shapes{index}.osl")) for index, source in enumerate(sources)
    ]
    scene = {"shapes": list(SHAPES.values()), "eyes": EYES, "span": SPAN, "smooth": smooth}
    jobs = [{"file": file, "changes": []} for file in files]
    for pictures in blender.run({"jobs": jobs, "width": PIXELS[0], "height": PIXELS[1], **scene}, folder):
        yield _views(pictures)


def measures(views) -> dict[str, dict[str, float]]:
    """For each shape, the shares of its pixels where the picture's size is right within 3% both ways, its
    courses are level within 1°, and the normal is within 4° of the ramp's, which tilts it by 20°.

    Differences give the normal of a flat face, from which the mesh's smooth one is up to 4° away.
    """
    found = {name: [] for name in SHAPES}
    for view in views:
        metres, position = (encoded(view["color"][:2]) - 0.5) * 16 * SIZE, view["position"]
        steps = [
            (each[:, 1:-1, 2:] - each[:, 1:-1, :-2], each[:, 2:, 1:-1] - each[:, :-2, 1:-1])
            for each in (metres, position)
        ]
        on_picture, on_surface = (torch.stack(pair, -1).permute(1, 2, 0, 3).nan_to_num() for pair in steps)
        gradients = on_picture @ torch.linalg.pinv(on_surface)
        facing = torch.nn.functional.normalize(torch.linalg.cross(*on_surface.unbind(-1)), dim=-1)
        tilted = torch.nn.functional.normalize(facing - torch.tensor(SLOPE).double() @ gradients, dim=-1)
        level = torch.nn.functional.normalize(torch.linalg.cross(facing, gradients[..., 1, :]), dim=-1)
        checks = torch.stack(
            [
                ((gradients.norm(dim=-1) - 1).abs() < 0.03).all(-1),
                level[..., 1].abs() < 0.0175,
                (tilted * view["normal"][:, 1:-1, 1:-1].permute(1, 2, 0)).sum(-1) > 0.99756,
            ],
            -1,
        )
        # Differences mean nothing across an outline or an edge.
        second = (
            position[:, 1:-1, 2:] + position[:, 1:-1, :-2] - 2 * position[:, 1:-1, 1:-1],
            position[:, 2:, 1:-1] + position[:, :-2, 1:-1] - 2 * position[:, 1:-1, 1:-1],
        )
        smooth = (second[0].norm(dim=0) < 0.003) & (second[1].norm(dim=0) < 0.003)
        centres = torch.tensor([shape[1] for shape in SHAPES.values()]).view(-1, 3, 1, 1)
        nearest = (position[:, 1:-1, 1:-1] - centres).norm(dim=1).argmin(0)
        for index, name in enumerate(SHAPES):
            found[name].append(checks[smooth & (nearest == index)])
    return {
        name: dict(zip(("size", "level", "normal"), torch.cat(parts).float().mean(0).tolist(), strict=True))
        for name, parts in found.items()
    }
