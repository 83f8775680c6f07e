"""Colour tags in place of a profile. The expected values are those of CSS Color 4's conversions."""

import numpy as np
import pytest
from PIL import Image, PngImagePlugin, features

import shaderfit as sf

STORED = (180, 90, 60)


def tagged_png(path, primaries, curve):
    info = PngImagePlugin.PngInfo()
    info.add(b"cICP", bytes([primaries, curve, 0, 1]))
    Image.new("RGB", (8, 8), STORED).save(path, pnginfo=info)
    return path


def in_srgb(linear):
    return 1.055 * np.asarray(linear) ** (1 / 2.4) - 0.055


def from_p3(levels):
    matrix = [[1.22494, -0.22494, 0], [-0.04206, 1.04206, 0], [-0.01964, -0.07864, 1.09827]]
    return in_srgb(matrix @ ((np.array(levels) / 255 + 0.055) / 1.055) ** 2.4)


@pytest.mark.parametrize(
    ("primaries", "curve", "expected"),
    [(12, 13, from_p3(STORED)), (1, 13, np.array(STORED) / 255), (1, 8, in_srgb(np.array(STORED) / 255))],
)
def test_png(tmp_path, primaries, curve, expected):
    color = sf.load_image(tagged_png(tmp_path / "a.png", primaries, curve))[:3, 0, 0]
    np.testing.assert_allclose(color, expected, atol=1e-3)


def test_a_png_for_hdr_screens_is_refused(tmp_path):
    with pytest.raises(sf.ShaderfitError, match="encoded for HDR screens"):
        sf.load_image(tagged_png(tmp_path / "a.png", 9, 16))


@pytest.mark.skipif(not features.check("avif"), reason="this Pillow has no AVIF")
def test_avif(tmp_path):
    Image.new("RGB", (8, 8), STORED).save(path := tmp_path / "a.avif", quality=100)
    plain = (sf.load_image(path)[:3, 0, 0] * 255).tolist()
    path.write_bytes(path.read_bytes().replace(b"nclx\0\x01", b"nclx\0\x0c"))
    np.testing.assert_allclose(plain, STORED, atol=2)
    np.testing.assert_allclose(sf.load_image(path)[:3, 0, 0], from_p3(plain), atol=1e-3)
