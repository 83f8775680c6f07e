"""The real window as a material tool, under Xvfb."""

import numpy as np
import pytest
import street
import torch
from PIL import Image

import shaderfit as sf
from harness.desktop import Preview
from shaderfit.export.lit import Surface
from shaderfit.ui.state import MARKER


def test_from_a_photograph_to_a_saved_and_exported_material(display, tmp_path):
    with Preview(display, tmp_path) as window:
        window.resize(900, 520)
        window.place("invitation")
        window.drop(street.save(tmp_path / "street.png"))
        window.expect(view="Photo", shader=None)
        for start, corner in zip([(0, 0), (1, 0), (1, 1), (0, 1)], street.CORNERS, strict=True):
            window.drag(window.on_picture(*start), window.on_picture(*street.share(corner)))
        corners = window.expect(corners=lambda corners: corners and corners[3][0] > 0)["corners"]
        assert np.abs(np.subtract(corners, street.CORNERS)).max() < 1
        window.click("Paint out")
        window.xdotool("key", "bracketright", "bracketright", "bracketright")
        x, y = window.on_picture(*street.share(street.BLOB[0]))
        window.drag((x - 5, y), (x + 5, y))
        window.expect(masked=True)

        window.click("Fit")
        window.expect(view="Split", caption="The best so far", status=lambda text: " loss " in text)
        window.xdotool("key", "f")
        fitted = window.expect(fitting=False, shader="material")["values"]
        window.click("Another seed")
        adjusted = window.expect(values=fitted | {"seed": fitted["seed"] + 1})["values"]
        items = window.expect(settled=True)["items"]
        slider = next(name for name in fitted if isinstance(fitted[name], float) and name in items)
        window.drag(window.place(slider, 0.1), window.place(slider, 0.5), window.place(slider, 0.93))
        window.expect(values=lambda values: values[slider] != fitted[slider])
        window.xdotool("key", "ctrl+z")
        window.expect(values=adjusted)

        window.xdotool("key", "ctrl+q")
        window.click("Cancel")
        window.expect(dialog=None, unsaved=True)
        window.xdotool("key", "ctrl+q")
        window.click("Save...")
        window.answer("saved")
        assert window.ended() == 0, window.log

    (tmp_path / "street.png").unlink()
    saved = sf.load_fit(tmp_path / "saved")
    assert saved.params == adjusted
    assert street.foreign(saved.target) == street.foreign(saved.image) == 0
    with Preview(display, tmp_path, "saved") as window:
        window.resize(900, 520)
        window.expect(view="Split", values=adjusted, corners=corners, masked=True, unsaved=False)
        window.click("Export")
        window.click("maps")
        window.pick("side", 0)
        window.click("accept")
        window.expect(message=lambda text: text.startswith("Wrote"))
        assert window.quit() == 0, window.log
    (folder,) = tmp_path.glob("*-maps")
    color = sf.load_image(folder / "color.png")
    assert color.shape[2] / color.shape[1] == pytest.approx(
        saved.target.shape[2] / saved.target.shape[1], 0.01
    )
    assert (color - saved.shader.render(adjusted, 512, color.shape[1], 2)).abs().mean() < 0.01
    assert Image.open(folder / "normal_gl.png").size == (512, color.shape[1])


def test_the_materials_views_and_its_grouped_controls(display, relief, tmp_path):
    (tmp_path / "relief.frag").write_text(relief.source)
    with Preview(display, tmp_path, "relief.frag") as window:
        window.resize(900, 520)
        assert "phase" not in window.expect(settled=True)["items"]
        window.click("fold advanced Bumps")
        window.drag(window.place("phase", 0.1), window.place("phase", 0.3))
        window.pick("shape", 1)
        window.click("Undo")
        window.expect(values=lambda values: values["shape"] == 0 and values["phase"] > 0.2)
        window.xdotool("key", "ctrl+shift+z")
        window.click("lock group Bumps")
        window.click("fold group Bumps")
        state = window.expect(locked=["count", "phase", "shape"], items=lambda items: "count" not in items)
        assert state["values"]["shape"] == 1
        surface = Surface.of(relief, state["values"], *state["picture"][2:])

        for view, expected in {
            "Height": surface.maps["height"].expand(3, -1, -1),
            "Roughness": surface.maps["roughness"].expand(3, -1, -1),
            "Normals": 0.5 + 0.5 * surface.normals,
            "Lit": surface.plane(),
        }.items():
            window.click(view)
            window.shows(lambda *_, expected=expected: expected)
        window.drag(window.on_picture(0.3, 0.3), window.on_picture(0.85, 0.6))
        light = window.expect(light=lambda light: light == pytest.approx((0.7, -0.2), abs=0.01))["light"]
        window.shows(lambda *_: surface.plane(light))
        window.click("Sphere")
        inside = np.s_[70:-70, 70:-70]
        window.shows(lambda side, _: surface.sphere(light, side), inside, share=0.95, within=6)
        assert window.quit(discard=True) == 0 and not window.log


def test_the_split_keeps_a_fits_placement_and_lighting_when_a_slider_moves(display, placed, tmp_path):
    fit = sf.load_fit(placed)
    with Preview(display, tmp_path, placed) as window:
        window.resize(900, 520)
        window.drag(window.place("brick_scale", 0.5), window.place("brick_scale", 0.1))
        values = window.expect(status=lambda text: text.startswith("Changed"), pressed=False)["values"]

        def expected(width, height):
            # The fixture's placement moves the picture by an eighth, and its light falls off to the right.
            gain = torch.exp(-0.5 * (2 * (torch.arange(width) + 0.5) / width - 1))
            return (fit.shader.render(values, width, height, 2).roll(-round(width / 8), 2) * gain).clamp(0, 1)

        window.shows(expected, np.s_[40:, 280:440], share=0.9, within=8)
        window.click("Difference")
        window.expect(caption=lambda text: "apart on average" in text)

        window.click("Photo")
        window.click("Crop")
        window.drag(window.on_picture(0.5, 0.5), window.on_picture(0.75, 1))
        window.expect(crop=lambda crop: np.abs(np.subtract(crop, (128, 128, 64, 128))).max() <= 1)
        window.click("Gallery")
        window.expect(thumbnails=bool)
        window.click("card checker")
        window.expect(shader="checker", view="Split")
        assert window.quit(discard=True) == 0 and not window.log


GRAIN = """in vec2 uv;
uniform vec2 u_resolution;
uniform bool tileable = false;  // fixed tiled(1)
void main() { gl_FragColor = vec4(log2(u_resolution.x) / 16.0, tileable, 0.5, 1.0); }
"""


def test_a_material_is_drawn_for_its_zoom_has_one_tileable_and_asks_before_an_edit_is_lost(display, tmp_path):
    material = sf.Shader(GRAIN, name="material")
    sf.fit(material, material.render(width=16), fixed=["tileable"], loss="mse").save(tmp_path / "rock")
    with Preview(display, tmp_path, "rock") as window:
        window.resize(900, 520)
        window.click("Colour")
        window.click("Tileable")
        assert (
            "tileable" not in window.expect(values=lambda values: values["tileable"], settled=True)["items"]
        )
        window.point(*(middle := window.on_picture(0.5, 0.5)))
        window.xdotool("click", "--repeat", 8, 4)
        width = window.expect(picture=lambda picture: picture[2] > 1700, settled=True)["picture"][2]
        exported = (255 * np.log2(width) / 16, 255, 128)
        window.until(
            lambda: window.screenshot().getpixel(middle)[:3] == pytest.approx(exported, abs=1.5),
            "what an export of that width has",
        )

        (tmp_path / "rock/compare.png").write_text("mine")
        window.click("Save")
        window.expect(dialog=lambda text: text and text.endswith("rock"))
        window.click("accept")
        window.expect(dialog=lambda text: text and "compare.png (edited" in text)
        assert (tmp_path / "rock/compare.png").read_text() == "mine"
        window.click("Replace")
        window.expect(message=lambda text: text.startswith("Wrote"))
        assert sf.load_fit(tmp_path / "rock").params["tileable"] and window.quit() == 0


def test_a_sunlit_fit_shows_where_a_substance_is_and_takes_a_second_fit(display, sunlit, placed, tmp_path):
    def shows(u, test):
        """What a column of the picture has, ``(H, 3)``."""
        window.until(lambda: test(window.pixels()[40:-40, round(u * window.state["picture"][2])]), "a colour")

    with Preview(display, tmp_path, sunlit) as window:
        window.resize(900, 520)
        shows(0.9, lambda column: column.std(0).min() > 0.03)
        window.click("Colour")
        values = window.state["values"]
        window.point(*window.place("rust_coverage"))
        shows(0.2, lambda column: np.allclose(column, MARKER, atol=0.01))
        window.point(*window.place("fold group Base"))
        shows(0.9, lambda column: np.allclose(column, MARKER, atol=0.01))
        window.expect(values=values, unsaved=False)
        # Whoever changes a control wants to see what that does.
        window.drag(window.place("rust_coverage", 0.6), window.place("rust_coverage", 0.5))
        shows(0.2, lambda column: np.allclose(column, (0.6, 0.2, 0), atol=0.01))

        window.drop(placed)
        window.expect(shader="blend", view="Colour", message=lambda text: text.startswith("Blended"))
        window.place("coverage")
        assert window.quit(discard=True) == 0 and not window.log
