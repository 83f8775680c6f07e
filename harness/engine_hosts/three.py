"""three.js, in Chromium. ``make`` installs it from npm into the virtual environment."""

import json
import os
import shutil
import sys
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from harness.browser import canvas_image
from harness.programs import unavailable

from . import SIZE, VIEWS, Case

PAGE = """<link rel="icon" href="data:,">
<script type="importmap">{"imports": {"three": "./three.module.js"}}</script>"""
# The views are three.js's own variables, once it has made them from the material's.
DRAW = """
const [file, changes, width, height, done] = arguments;
(async () => {
  const THREE = await import("three"), module = await import(file);
  await module.ready;
  const renderer = (window.renderer ??= new THREE.WebGLRenderer({ preserveDrawingBuffer: true }));
  renderer.setSize(width, height);
  const material = new module.default({}, { transparent: false, alphaTest: 0 });
  const view = { value: 0 }, own = material.onBeforeCompile;
  material.onBeforeCompile = (shader) => {
    own.call(material, shader);
    shader.uniforms.view = view;
    shader.fragmentShader = "uniform int view;\\n" + shader.fragmentShader
      .replace("#include <opaque_fragment>", "if (view == 0) outgoingLight = diffuseColor.rgb;\\n$&")
      .replace("#include <dithering_fragment>", `if (view == 1) gl_FragColor.rgb = vec3(roughnessFactor);
        if (view == 2) gl_FragColor.rgb = 0.5 + 0.5 * normal;
        if (view == 3) gl_FragColor.rgb = vec3(metalnessFactor);`);
  };
  const scene = new THREE.Scene().add(new THREE.Mesh(new THREE.PlaneGeometry(width, height), material));
  scene.add(new THREE.DirectionalLight(0xffffff, Math.PI).translateX(-1).translateZ(1));
  const camera = new THREE.OrthographicCamera(-width / 2, width / 2, height / 2, -height / 2, -1, 1);
  renderer.debug.onShaderError = (gl, program, vertex, fragment) => done(gl.getShaderInfoLog(fragment));
  renderer.render(scene, camera);
  for (const [name, value] of Object.entries(changes)) {
    const uniform = material.uniforms[name];
    if (uniform.value.isColor) uniform.value.setRGB(...value, THREE.SRGBColorSpace);
    else if (uniform.value.fromArray) uniform.value.fromArray(value);
    else uniform.value = value;
  }
  done([0, 1, 2, 3, 4].map((index) => {
    view.value = index;
    renderer.render(scene, camera);
    return renderer.domElement.toDataURL();
  }));
})().catch((error) => done(String(error)));
"""


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def opened(page, folder: Path):
    """Show a page that can import three.js and the folder's modules. Those load only from a server."""
    build = Path(os.environ.get("SHADERFIT_THREE") or Path(sys.prefix, "node_modules", "three"), "build")
    if not build.is_dir():
        unavailable(f"three.js is not in {build.parent}; set SHADERFIT_THREE to its package's folder")
    for name in ("three.module.js", "three.core.js"):
        shutil.copy(build / name, folder)
    (folder / "index.html").write_text(PAGE)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Quiet, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            page.get(f"http://127.0.0.1:{server.server_port}/")
            yield
        finally:
            server.shutdown()


def draw(cases: list[Case], folder: Path, page):
    """Besides the usual views there is ``lit``, under a sun 45° to the left."""
    with opened(page, folder):
        for index, case in enumerate(cases):
            # The module holds the images that it was exported with.
            images = {name: value for name, value in case.changes.items() if isinstance(value, Path)}
            file = Case(case.shader, case.values | images).export("three", folder / f"case{index}.js")
            changes = json.loads(json.dumps({k: v for k, v in case.changes.items() if k not in images}))
            urls = page.execute_async_script(DRAW, f"./{file.name}", changes, *SIZE.values())
            assert isinstance(urls, list), urls
            yield dict(zip((*VIEWS, "lit"), map(canvas_image, urls), strict=True))
