"""Compares shaderfit with the real three.js, p5.js, PixiJS and Paper Shaders in Chromium.

The libraries keep their default settings, but for a pixel density of 1 and no multisampling. The picture's
sides are powers of two, since PixiJS gives a filter of any other size a part of a larger texture.
"""

import base64
import functools
import io
import re
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import torch
from PIL import Image

import shaderfit as sf
from harness import corpora
from harness.public_shaders import agreement, picture
from shaderfit.backends import opengl

WIDTH, HEIGHT = 128, 64
Outcome = tuple[str, str, float]

# Each script is the body of an async function of (source, image, width, height) that returns a canvas.
_THREE = """
const THREE = await import("./three.module.js");
const renderer = new THREE.WebGLRenderer({preserveDrawingBuffer: true});
renderer.setSize(width, height);
const map = new THREE.CanvasTexture(image);
const material = new THREE.ShaderMaterial({
  uniforms: {map: {value: map}},
  fragmentShader: source,
  vertexShader: `varying vec2 vUv; varying vec3 vPosition, vNormal;
    void main() { vUv = uv; vPosition = position; vNormal = normal; gl_Position = vec4(position, 1.0); }`,
});
const camera = new THREE.OrthographicCamera(-1, 1, 1, -1, 0, 2);
camera.position.z = 1;
renderer.render(new THREE.Mesh(new THREE.PlaneGeometry(2, 2), material), camera);
return renderer.domElement;
"""
_P5 = """
return await new Promise(done => new p5(p => {
  p.setup = () => {
    p.pixelDensity(1);
    const canvas = p.createCanvas(width, height, p.WEBGL);
    const layer = p.createGraphics(width, height);
    layer.drawingContext.drawImage(image, 0, 0);
    p.image(layer, -width / 2, -height / 2);
    p.filter(p.createFilterShader(source));
    done(canvas.elt);
  };
}));
"""
_PIXI_8 = """
const app = new PIXI.Application();
await app.init({width, height, backgroundAlpha: 0, preference: "webgl", preserveDrawingBuffer: true});
const sprite = app.stage.addChild(PIXI.Sprite.from(image));
sprite.filters = [PIXI.Filter.from({gl: {vertex: PIXI.defaultFilterVert, fragment: source}})];
app.render();
return app.canvas;
"""
_PAPER = """
const { ShaderMount } = await import("./shader-mount.js");
const parent = document.body.appendChild(document.createElement("div"));
parent.style.cssText = `width: ${width}px; height: ${height}px`;
const picture = Object.assign(new Image(), {src: image.toDataURL()});
await picture.decode();
const uniforms = {u_image: picture, u_worldWidth: 0, u_worldHeight: 0};
for (const [, name, value] of source.matchAll(/shaderfit (\\w+) = (.*)/g)) uniforms[name] = Number(value);
const mount = new ShaderMount(parent, source, uniforms, {preserveDrawingBuffer: true}, 0, 0, 1);
await new Promise(done => setTimeout(done, 500));
return mount.canvasElement;
"""
_PIXI_7 = """
const app = new PIXI.Application({width, height, backgroundAlpha: 0, preserveDrawingBuffer: true});
const sprite = app.stage.addChild(PIXI.Sprite.from(image));
sprite.filters = [new PIXI.Filter(undefined, source)];
app.render();
return app.view;
"""


def _main(declarations: str, body: str) -> str:
    return f"precision highp float;\n{declarations}\nvoid main() {{\n{body}\n}}\n"


def _filters(at: str, image: str, sizes: str, pixels: str) -> dict[str, str]:
    """The same filters under one library's names. ``pixels`` is the picture's size."""
    declared = f"varying vec2 {at}; uniform sampler2D {image}; uniform {sizes};"
    bodies = {
        "coordinates": f"vec4({at}, gl_FragCoord.y / {pixels}.y, 1.0)",
        "cells": f"vec4(mod(floor({at} * {pixels} / 8.0), 3.0) / 2.0, 0.0, 1.0)",
        "shifted image": f"texture2D({image}, {at} * 1.2 + vec2(5.0, -9.0) / {pixels})",
        "fade": f"texture2D({image}, {at}) * (0.6 + 0.4 * {at}.y)",
    }
    return {name: _main(declared, f"gl_FragColor = {color};") for name, color in bodies.items()}


_THREE_SHADERS = {
    "varyings": _main(
        "varying vec2 vUv; varying vec3 vPosition, vNormal;",
        "gl_FragColor = vec4(vUv.y * vNormal.z, vPosition.xy * 0.5 + 0.5 * cameraPosition.z, 1.0);",
    ),
    "common": _main(
        "#include <common>\n#include <packing>\nvarying vec2 vUv;",
        "vec3 n = packNormalToRGB(vec3(vUv - 0.5, 0.3));\n"
        "gl_FragColor = vec4(saturate(sin(vUv.x * PI2)) * pow3(max3(n)), equirectUv(normalize(n)).x,"
        "whiteComplement(average(n) * luminance(n)), 1.0);",
    ),
    "colour space": _main(
        "varying vec2 vUv;",
        "gl_FragColor = vec4(vUv, 0.2, 1.0);\n"
        "#include <tonemapping_fragment>\n#include <colorspace_fragment>",
    ),
    "image": _main(
        "varying vec2 vUv; uniform sampler2D map;", "gl_FragColor = texture2D(map, vUv * 0.7 - 0.2);"
    ),
    "mipmaps": _main("varying vec2 vUv; uniform sampler2D map;", "gl_FragColor = textureLod(map, vUv, 3.0);"),
}
_P5_SHADERS = _filters(
    "vTexCoord", "tex0", "vec2 canvasSize, texelSize", "(0.5 * canvasSize + 0.5 / texelSize)"
)
_SIZING = {"scale": 0.8, "rotation": 25, "offsetX": 0.1, "offsetY": -0.2, "originX": 0.3, "originY": 0.9}
_PAPER_SHADERS = {
    f"{name}, fit {fit}": "#version 300 es\n"
    + "".join(f"#pragma shaderfit u_{key} = {value}\n" for key, value in (_SIZING | {"fit": fit}).items())
    + "uniform mediump float u_fit, u_originX, u_originY;\n"
    + _main(f"in vec2 {name}; uniform sampler2D u_image; uniform float u_imageAspectRatio; out vec4 c;", body)
    for fit in (1, 2)
    for name, body in {
        "v_objectUV": "c = vec4(0.5 + 0.3 * v_objectUV, 0.0, 1.0) * 0.9;",
        "v_responsiveUV": "c = vec4(0.5 + 0.3 * v_responsiveUV, 0.0, 1.0);",
        "v_patternUV": "c = vec4(0.5 + 0.4 * v_patternUV, 0.0, 1.0);",
        "v_imageUV": "c = texture(u_image, v_imageUV); c.rgb *= u_imageAspectRatio / 2.5;",
    }.items()
}
# For each library: its package, its files with the one that a script tag loads first, its script and shaders.
_LIBRARIES = {
    "three.js 0.188": (
        "three@0.188.0",
        ("build/three.module.js", "build/three.core.js"),
        _THREE,
        _THREE_SHADERS,
    ),
    "Paper Shaders 0.0.80": (
        "@paper-design/shaders@0.0.80",
        ("dist/shader-mount.js", "dist/vertex-shader.js"),
        _PAPER,
        _PAPER_SHADERS,
    ),
    "p5.js 1.11": ("p5@1.11.13", ("lib/p5.min.js",), _P5, _P5_SHADERS),
    "p5.js 2.4": ("p5@2.4.0", ("lib/p5.min.js",), _P5, _P5_SHADERS),
    "PixiJS 8.23": (
        "pixi.js@8.23.0",
        ("dist/pixi.min.js",),
        _PIXI_8,
        _filters("vTextureCoord", "uTexture", "vec4 uInputSize", "uInputSize.xy"),
    ),
    "PixiJS 7.4": (
        "pixi.js@7.4.3",
        ("dist/pixi.min.js",),
        _PIXI_7,
        _filters("vTextureCoord", "uSampler", "vec4 inputSize", "inputSize.xy"),
    ),
}
_RUN = """
const [source, address, width, height, done] = arguments;
(async () => {
  const loaded = new Image();
  loaded.src = address;
  await loaded.decode();
  const image = Object.assign(document.createElement("canvas"), {width, height});
  image.getContext("2d").drawImage(loaded, 0, 0);
  return (await run(source, image, width, height)).toDataURL();
})().then(done, error => done(String(error)));
"""


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *arguments) -> None:
        pass


@contextmanager
def _served(folder: Path) -> Iterator[str]:
    """Modules cannot be imported from a file, so the pages come from a server of our own."""
    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(_Quiet, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def _worst(source: str, texture: torch.Tensor | None, reference: np.ndarray, backends: list[str]) -> float:
    shader = sf.Shader(source)
    params = {name: texture for name, param in shader.params.items() if param.kind == "sampler"}
    images = [shader.render(params, WIDTH, HEIGHT, backend=backend) for backend in backends]
    return min(agreement(image, reference) for image in [*images, shader.render_gl(params, WIDTH, HEIGHT)])


def in_chromium(backends: list[str], match: str = "") -> Iterator[Outcome]:
    """The share of pixels on which the worst back end agrees with each library, for each shader."""
    from harness.browser import chromium

    levels = (torch.cat([picture(1), picture(2)], 2) * 255).round().byte()
    png = io.BytesIO()
    Image.fromarray(levels.permute(1, 2, 0).numpy()).save(png, "png")
    address = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
    with tempfile.TemporaryDirectory() as scratch, _served(Path(scratch)) as site, chromium() as browser:
        for index, (host, (package, files, script, shaders)) in enumerate(_LIBRARIES.items()):
            if match not in host:
                continue
            (folder := Path(scratch, str(index))).mkdir()
            for file in corpora.npm(package, files).iterdir():
                (folder / file.name).write_bytes(file.read_bytes())
            tag = "" if "import(" in script else f'<script src="{Path(files[0]).name}"></script>'
            page = (
                f"<body>{tag}<script>async function run(source, image, width, height) {{{script}}}</script>"
            )
            (folder / "index.html").write_text(f'<!doctype html><meta charset="utf-8">{page}', "utf-8")
            browser.get(f"{site}/{index}/")
            for name, source in shaders.items():
                answer = browser.execute_async_script(_RUN, source, address, WIDTH, HEIGHT)
                if not answer.startswith("data:"):
                    raise RuntimeError(f"{host} failed on '{name}': {answer}")
                shown = Image.open(io.BytesIO(base64.b64decode(answer.partition(",")[2]))).convert("RGBA")
                reference = np.asarray(shown).transpose(2, 0, 1) / 255
                yield host, name, _worst(source, levels / 255, reference, backends)


def noises(backends: list[str]) -> Iterator[Outcome]:
    """twigl's noise against the driver's reading of the glsl-noise package, which has the same source."""
    folder = corpora.npm("glsl-noise@0.0.0", ("simplex/2d.glsl", "simplex/3d.glsl", "simplex/4d.glsl"))
    for size, rest in ((2, ""), (3, ", 1.37"), (4, ", 1.37, -4.81")):
        point = f"vec{size}(gl_FragCoord.xy * 0.1713 - 5.01{rest})"
        definition = re.sub(r"#pragma.*", "", (folder / f"{size}d.glsl").read_text("utf-8"))
        shown = f"out vec4 o; void main() {{ o = vec4(vec3(0.5 + 0.5 * snoise({point})), 1.0); }}"
        reference = opengl.draw(f"#version 330\n{definition}\n{shown}", {}, WIDTH, HEIGHT)
        source = f"o += 0.5 + 0.5 * snoise{size}D({point});"
        yield "twigl", f"snoise{size}D", _worst(source, None, reference, backends)
