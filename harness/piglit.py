"""Runs piglit's fragment shader tests on shaderfit, against the colours that each test expects."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import shaderfit as sf
from harness import corpora

BUILTINS, OTHERS = "piglit, generated built-in function tests", "piglit, other fragment execution tests"
# The tests that are known to fail, by cause.
MISSES = {
    "fixed-function state": ("gl_lightsource_indirect", "glsl-fs-normalmatrix", "glsl-fs-statevar-call"),
    "separate mipmaps": (
        "fs-textureGrad-miplevels",
        "fs-textureLod-miplevels",
        "fs-textureLod-miplevels-biased",
    ),
    "no colour output": ("glsl-fs-discard-03", "glsl-fs-multiple-builtins"),
    "two linked fragment shaders": ("glsl-fs-implicit-array-size-01", "glsl-override-builtin-2"),
    "an array declared again": ("glsl-fs-array-redeclaration",),
    "an undefined function in a dead branch": ("glsl-const-folding-01",),
    "denormals that are to become zero": ("fs-underflow-mul-compare-zero", "fs-underflow-pow-compare-zero"),
}
_PASSTHROUGH = re.compile(
    r"((in|attribute)vec4\w+;)?voidmain\((void)?\)\{gl_Position="
    r"((gl_ModelViewProjectionMatrix\*)?(gl_Vertex|piglit_vertex|vertex)|ftransform\(\));\}"
)
_NUMBER = re.compile(r"(?<![\w.])[-+]?(?:0x[0-9a-fA-F]+|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|inf|nan)", re.I)
# Other shapes, vertex attributes, clip planes, and a rectangle that faces away.
_GEOMETRY = re.compile(r"draw arrays|draw rect tex|color |clip plane|draw rect \S+ \S+ -")
# These set state that no eligible test depends on, or warn without failing.
_IGNORED = ("hint ", "probe warn", "link success")


@dataclass
class Test:
    name: str
    group: str
    source: str
    commands: list[str]
    size: tuple[int, int]


def _without_comments(text: str) -> str:
    return re.sub(r"//.*|/\*[\s\S]*?\*/|^\s*#\s*version.*", "", text, flags=re.M)


def read(path: Path) -> Test | None:
    """A test, or ``None`` if it needs an extension, or a vertex stage for more than placing a rectangle."""
    parts = re.split(r"^\[([a-z ]+)\]\s*$", path.read_text("latin-1"), flags=re.M)
    sections: dict[str, list[str]] = {}
    for heading, text in zip(parts[1::2], parts[2::2], strict=True):
        sections.setdefault(heading, []).append(text)
    if "fragment shader" not in sections or "test" not in sections:
        return None
    require, source = "".join(sections["require"]), "\n".join(sections["fragment shader"])
    vertex = re.sub(r"\s", "", _without_comments("".join(sections.get("vertex shader", []))))
    commands = [line for text in sections["test"][0].splitlines() if (line := text.split("#")[0].strip())]
    if (vertex and not _PASSTHROUGH.fullmatch(vertex)) or any(map(_GEOMETRY.match, commands)):
        return None
    if re.search(r"^GL_(ARB|EXT|MESA|AMD|NV)", require, re.M) or "#extension" in source:
        return None
    if "#version" not in source:
        version = re.search(r"GLSL >= 1\.(\d+)", require)
        source = f"#version 1{version[1] if version else 10}\n{source}"
    source = re.sub(r"uniform sampler2D [^;]*;", r"\g<0> /* nearest clamp */", source)
    size = re.search(r"^SIZE (\d+) (\d+)", require, re.M)
    generated = "generated_tests" in path.parts and path.parent.name == "built-in-functions"
    if generated and not path.name.startswith("fs-"):
        return None
    name = path.as_posix().rpartition("/spec/")[2].removesuffix(".shader_test")
    window = (int(size[1]), int(size[2])) if size else (250, 250)
    return Test(name, BUILTINS if generated else OTHERS, source, commands, window)


def tests() -> list[Test]:
    folder = corpora.debian("piglit", "*/spec/glsl-1.[123]0/*")
    paths = sorted(path for path in folder.rglob("*.shader_test") if "execution" in path.parts)
    return [test for test in map(read, paths) if test is not None]


def _numbers(text: str) -> list[float]:
    return [int(word, 16) if "x" in word else float(word) for word in _NUMBER.findall(text)]


def _set_uniform(shader: sf.Shader, values: dict[str, np.ndarray], command: str) -> None:
    _, type, name, rest = command.split(maxsplit=3)
    numbers = _numbers(rest)
    if type.startswith(("float", "vec", "mat")):
        # A float written in hexadecimal is its bits.
        numbers = [np.uint32(n).view(np.float32).item() if isinstance(n, int) else n for n in numbers]
    index = 0
    if name not in shader.params:
        name, _, subscript = name.rpartition("[")
        index = int(subscript[:-1])
    param = shader.params[name]
    if param.kind == "sampler":
        values[name] = f"unit {numbers[0]:g}"
        return
    if param.kind == "int":
        numbers = [(int(number) + 2**31) % 2**32 - 2**31 for number in numbers]
    shape = [int(digit) for digit in re.findall(r"\d", type)] or [1]
    size = shape[0] * shape[-1] if type.startswith("mat") else shape[0]
    values[name] = values[name].copy()
    values[name].reshape(-1)[index * size : (index + 1) * size] = (numbers + [0] * size)[:size]


def _texture(command: str) -> np.ndarray:
    """piglit's two simple patterns, in 8 bits, as (H, W, 4) with the top row first."""
    _, pattern, _ = command.split(maxsplit=2)
    numbers = _numbers(command)
    if pattern == "rgbw" and len(numbers) == 3:
        size, colors = numbers[1:], [[1, 0, 0, 1], [0, 1, 0, 1], [0, 0, 1, 1], [1, 1, 1, 1]]
    elif pattern == "checkerboard":
        size, colors = numbers[2:4], [numbers[4:8], numbers[8:], numbers[8:], numbers[4:8]]
    else:
        raise NotImplementedError("needs mipmaps or a texture that is not 2D")
    quarters = np.rint(np.array(colors, np.float32) * 255).reshape(2, 2, 4) / 255
    return quarters.repeat(int(size[1]) // 2, 0).repeat(int(size[0]) // 2, 1)[::-1].copy()


def _draws(shader: sf.Shader, test: Test) -> Iterator[dict]:
    """The parameters at each draw."""
    values = {name: np.array(param.default, float) for name, param in shader.params.items()}
    samplers = [name for name, param in shader.params.items() if param.kind == "sampler"]
    values |= dict.fromkeys(samplers, "unit 0")
    for command in test.commands:
        if command.startswith("uniform"):
            _set_uniform(shader, values, command)
        elif command.startswith("texture "):
            values[f"unit {_numbers(command)[0]:g}"] = _texture(command)
        elif command.startswith("draw rect"):
            yield {
                name: values.get(values[name]) if name in samplers else values[name] for name in shader.params
            }


def _pictures(shader: sf.Shader, test: Test, backend: str) -> list[np.ndarray]:
    """What each draw would paint over the whole window, as (H, W, 4) with the bottom row first."""
    draws = list(_draws(shader, test))
    width, height = test.size if "gl_FragCoord" in test.source else (2, 2)

    def render(params: dict) -> np.ndarray:
        if backend == "gl":
            return shader.render_gl(params, width, height).numpy()
        return shader.render(params, width, height, backend=backend).numpy()

    if draws and shader.params and all(param.kind != "sampler" for param in shader.params.values()):
        images = list(render({name: np.stack([draw[name] for draw in draws]) for name in shader.params}))
    else:
        images = [render(draw) for draw in draws]
    images = [image.transpose(1, 2, 0)[::-1] for image in images]
    shape = (test.size[1], test.size[0], 4)
    return [image if image.shape == shape else np.broadcast_to(image[0, 0], shape) for image in images]


def _probed(command: str, width: int, height: int) -> tuple[tuple[int, int, int, int], list[float]]:
    numbers = _numbers(command)
    if " all " in command:
        return (0, 0, width, height), numbers
    count = 4 if " rect " in command else 2
    place, color = numbers[:count], numbers[count:]
    if command.startswith("relative"):
        place = [
            min(share * side, side - (i < 2))
            for i, (share, side) in enumerate(zip(place, (width, height) * 2, strict=False))
        ]
    x, y, w, h = map(int, [*place, 1, 1][:4])
    return (x, y, w, h), color


def failure(test: Test, backend: str, shader: sf.Shader) -> str | None:
    """Why the test fails, or ``None`` if it passes."""
    pictures = iter(_pictures(shader, test, backend))
    width, height = test.size
    window, background = np.zeros((height, width, 4), np.float32), [0.0] * 4
    tolerance, view = np.full(4, 0.01), [-1.0, 1.0, -1.0, 1.0]
    for command in test.commands:
        if command.startswith(("uniform", "texture ", "texparameter", *_IGNORED)):
            continue
        numbers = _numbers(command)
        if command.startswith("clear color"):
            background = numbers
        elif command.rstrip(";") == "clear":
            window[:] = background
        elif command.startswith("tolerance"):
            tolerance = np.array(numbers)
        elif command.startswith("ortho"):
            view = numbers or [0, width, 0, height]
        elif command.startswith("draw rect"):
            left, right, bottom, top = (0, width, 0, height) if "ortho" in command else view
            x, y, w, h = numbers
            columns = [max(0, int(np.ceil((at - left) / (right - left) * width - 0.5))) for at in (x, x + w)]
            rows = [max(0, int(np.ceil((at - bottom) / (top - bottom) * height - 0.5))) for at in (y, y + h)]
            area = slice(*rows), slice(*columns)
            paint = next(pictures)[area]
            # A discarded pixel comes back as transparent black; in a window it keeps what was there.
            kept = ("discard" in test.source) & (paint == 0).all(-1, keepdims=True)
            window[area] = np.where(kept, window[area], np.nan_to_num(paint).clip(0, 1))
        elif "probe" in command:
            (x, y, w, h), color = _probed(command, width, height)
            color = color[: 4 if "rgba" in command else 3]
            found = window[y : y + h, x : x + w, : len(color)].reshape(-1, len(color))
            wrong = (abs(found - color) > tolerance[: len(color)]).any(-1)
            if wrong.any() or not len(found):
                return f"`{command}` found {found[wrong][:1].round(3).tolist()}"
        else:
            return f"the runner has no command `{command}`"
    return None


def run(test: Test, backends: list[str]) -> dict[str, str | None]:
    """The failure on each back end."""
    try:
        shader = sf.Shader(test.source, name="fragment")
    except sf.ShaderfitError as error:
        return dict.fromkeys(backends, str(error).splitlines()[0])
    failures = {}
    for backend in backends:
        try:
            failures[backend] = failure(test, backend, shader)
        except (sf.ShaderfitError, NotImplementedError) as error:
            failures[backend] = " ".join(str(error).splitlines()[:2])
    return failures
