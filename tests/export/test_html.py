"""The page, in Chromium."""

import json

import pytest

import shaderfit as sf
from harness.browser import canvas_image
from harness.desktop import until
from harness.programs import module
from shaderfit.core import library
from shaderfit.export.lit import Surface

SIZE = {"width": 151, "height": 113}


def frames(page):
    return int(page.execute_script("return document.querySelector('canvas').dataset.frames ?? 0"))


def show(page, shader, values, folder):
    page.get(shader.export("html", folder / "page.html", values, **SIZE)[0].as_uri())
    problem = page.find_element("id", "problem")
    until(lambda: frames(page) or problem.text, "the first frame")
    assert not problem.text


def canvas(page):
    return canvas_image(page.execute_script("return document.querySelector('canvas').toDataURL()"))


def agreement(page, shader, values):
    """The share of the canvas's pixels that are within 2/255 of OpenGL's."""
    errors = (canvas(page) - shader.render_gl(values, **SIZE).clamp(0, 1)).abs().amax(0)
    return (errors <= 2 / 255).float().mean().item()


def move(page, name, value):
    # Counted in the same script, or a frame that was already due could pass for the new one.
    script = """arguments[0].value = arguments[1]; arguments[0].dispatchEvent(new Event('input'));
        return Number(document.querySelector('canvas').dataset.frames)"""
    before = page.execute_script(script, page.find_element("name", name), value)
    until(lambda: frames(page) > before, "a new frame")


@pytest.mark.parametrize("name", library.names())
def test_a_bundled_shader_matches_opengl(name, page, bundled, gl, tmp_path):
    shader, values = bundled(name)
    show(page, shader, values, tmp_path)
    assert agreement(page, shader, values) >= 0.99


def test_every_kind_of_uniform_reaches_the_shader(page, everything, gl, tmp_path):
    show(page, *everything, tmp_path)
    assert agreement(page, *everything) >= 0.99
    assert not [entry for entry in page.get_log("browser") if entry["level"] == "SEVERE"]


def test_controls_change_the_picture_and_reset_restores_it(page, gl, tmp_path):
    shader = sf.load("brick")
    show(page, shader, {"brick_scale": 7.3}, tmp_path)
    moved = {"brick_scale": 20, "brick_shift": 0.25, "color_brick": "#2060c0"}
    assert agreement(page, shader, moved) < 0.5
    page.find_element("name", "brick_scale").send_keys("\ue010")  # The End key.
    move(page, "brick_shift", 0.25)
    move(page, "color_brick", "#2060c0")
    assert agreement(page, shader, moved) >= 0.99
    page.find_element("id", "reset").click()
    assert agreement(page, shader, {"brick_scale": 7.3}) >= 0.99


def test_saved_values_and_the_embedded_code_load_back(page, everything, gl, tmp_path):
    shader, values = everything
    show(page, shader, values, tmp_path)
    move(page, "centre.y", 0.25)
    page.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)})
    page.find_element("id", "save-values").click()
    file = tmp_path / "everything.json"
    saved = json.loads(until(lambda: file.exists() and file.read_text(), "the download"))
    assert saved["centre"] == [0.4, 0.25]
    assert agreement(page, shader, saved | {"paper": values["paper"]}) >= 0.99
    embedded = sf.Shader(page.execute_script("return data.source"))
    assert agreement(page, embedded, {"centre": [0.4, 0.25], "paper": values["paper"]}) >= 0.99


def test_names_and_comments_stay_text(page, tmp_path):
    words = "</script><img src=x onerror=\"document.title='ran'\"><!-- & é @DATA@"
    source = f"/// {words}\nuniform float x = 0.5;\nvoid main() {{ gl_FragColor = vec4(x); }}"
    show(page, sf.Shader(source, name=words), None, tmp_path)
    assert page.title == page.find_element("tag name", "h1").text == words
    assert page.find_element("tag name", "label").get_attribute("title") == words
    assert not page.find_elements("tag name", "img")
    assert page.execute_script("return performance.getEntriesByType('resource')") == []


def after(page, action):
    before = frames(page)
    action()
    until(lambda: frames(page) > before, "a new frame")
    return canvas(page)


def test_each_view_shows_the_material_and_the_light_is_dragged(page, tmp_path):
    source = """in vec2 uv; out vec4 color; out float height; out float roughness;
        out float metalness; out float height_depth;
        uniform float bumps = 20.0;  // range(1, 40)
        void main() {
            color = vec4(0.7, 0.3 + 0.2 * sin(6.2832 * uv), 1);
            height = 0.5 + 0.5 * sin(bumps * uv.x) * sin(bumps * uv.y);
            roughness = 0.4 + 0.5 * uv.x;
            metalness = uv.y;
            height_depth = 0.001 * bumps;
        }"""
    shader = sf.Shader(source)
    show(page, shader, None, tmp_path)
    move(page, "bumps", 30)
    surface = Surface.of(shader, {"bumps": 30}, **SIZE)

    def view(name):
        return after(page, page.find_element("css selector", f"#views [value={name}]").click)

    def error(shown, wanted):
        return (shown[:3] - wanted[:3]).abs().mean() * 255

    assert error(view("Height"), surface.maps["height"]) < 0.5
    assert all(error(view(name.title()), surface.maps[name]) < 0.5 for name in ("roughness", "metalness"))
    assert error(view("Normals"), 0.5 + 0.5 * surface.normals) < 0.5
    assert error(view("Tiled"), surface.color.repeat(1, 3, 3)[:, 1::3, 1::3]) < 0.5
    shown, sphere = view("Sphere")[:, :, 19:-19], surface.sphere(size=113)
    assert error(shown * shown[3], sphere * sphere[3]) < 1
    assert error(view("Lit"), surface.plane()) < 0.5 < error(surface.plane((0, 0)), surface.plane()) / 10
    pointer = module("selenium.webdriver").ActionChains(page).click(page.find_element("tag name", "canvas"))
    assert error(after(page, pointer.perform), surface.plane((0, 0))) < 0.5


def test_controls_stand_in_their_groups_with_menus_and_the_advanced_folded(page, gl, tmp_path):
    shader = sf.Shader(
        """uniform int tone = 0;  // choices(dark, light) group(Clay)
        uniform float grain = 0.1;  // range(0, 1) group(Clay) advanced
        void main() { gl_FragColor = vec4(vec3(grain + 0.5 * tone), 1); }"""
    )
    show(page, shader, None, tmp_path)
    assert page.find_element("tag name", "form").text.split() == ["Clay", "tone", "dark", "light", "Advanced"]
    move(page, "tone", 1)
    assert agreement(page, shader, {"tone": 1}) == 1


def test_long_labels_are_shown_whole(page, tmp_path):
    names = [f"brown_plates_of_bark_{word}" for word in ("coverage", "contrast")] + ["w" * 40]
    source = f"uniform float {', '.join(names)}; void main() {{ gl_FragColor = vec4({' + '.join(names)}); }}"
    show(page, sf.Shader(source), None, tmp_path)
    script = """return [...document.querySelectorAll('label')].map(
        (label) => [label.textContent, label.scrollWidth - label.clientWidth])"""
    assert page.execute_script(script) == [[name, 0] for name in names]
