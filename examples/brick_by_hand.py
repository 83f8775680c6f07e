"""The bundled ``brick`` shader written by hand in torch, checked against its GLSL and then fitted."""

import shaderfit as sf
from shaderfit import glsl


def box(coord, size, edge_smooth):
    start = 0.5 - 0.5 * size
    end = start + glsl.clamp(edge_smooth, 1e-5, 1.0)
    inside = glsl.smoothstep(start, end, coord) * glsl.smoothstep(start, end, 1.0 - coord)
    return inside[..., :1] * inside[..., 1:]


def brick(uv, brick_scale, brick_elongate, brick_shift, mortar_scale, color_brick, color_mortar):
    # Every pixel is shaded at once: uv is (..., 2), and a float is (..., 1).
    t = uv * glsl.vec2(brick_scale / brick_elongate, brick_scale)
    t = t + glsl.vec2(brick_shift * glsl.step(1.0, glsl.mod(t[..., 1:], 2.0)), 0.0)
    return glsl.mix(color_mortar, color_brick, box(glsl.fract(t), glsl.vec2(mortar_scale), 0.0))


PARAMS = {
    "brick_scale": sf.Param(8.0, 3, 20, log=True),
    "brick_elongate": sf.Param(2.0, 1, 4, log=True),
    "brick_shift": sf.Param(0.5, 0, 1, periodic=True),
    "mortar_scale": sf.Param(0.85, 0.6, 0.95),
    "color_brick": sf.Param((0.65, 0.25, 0.15), color=True),
    "color_mortar": sf.Param((0.8, 0.78, 0.72), color=True),
}


def main():
    original, port = sf.load("brick"), sf.TorchShader(brick, PARAMS)
    parity, diagnosis = sf.parity(original, port), sf.diagnose(port)
    print(parity, diagnosis, sep="\n")
    assert parity.ok and diagnosis.ok

    truth = {"brick_scale": 5.3, "brick_elongate": 1.7, "brick_shift": 0.3, "mortar_scale": 0.78}
    fit = sf.fit(port, original.render(truth, width=96, samples=4))
    for name, value in truth.items():
        print(f"{name} is {value}, and was fitted as {fit.params[name]:.3f}")
        assert abs(fit.params[name] - value) < 0.02


if __name__ == "__main__":
    main()
