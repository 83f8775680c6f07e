"""The widget from the kernel's side. test_jupyter.py has it in a browser."""

import threading
from io import BytesIO

import pytest
import torch
from PIL import Image
from support import hide_module

import shaderfit as sf
from harness.desktop import PATIENCE
from harness.programs import module
from shaderfit.export.lit import Surface
from shaderfit.io.images import as_image
from shaderfit.ui import workbench


@pytest.fixture(autouse=True)
def widgets():
    module("anywidget")
    return module("ipywidgets")


@pytest.fixture
def held(monkeypatch):
    """Holds each fit at its first report, until it is stopped. The event says that one is held."""
    reached, real = threading.Event(), workbench.fit

    def fit(*arguments, callback, **options):
        def report(progress):
            for _ in range(20 * PATIENCE):
                if callback(progress):
                    break
                reached.set()
                threading.Event().wait(0.05)
            return True

        return real(*arguments, callback=report, **options)

    monkeypatch.setattr(workbench, "fit", fit)
    return reached


def control(explorer, name, index=0):
    return explorer._groups.rows[name].inputs[index]


def assert_shows(explorer, expected, within=0.51):
    picture = as_image(Image.open(BytesIO(explorer._view.canvas.png)))
    expected = as_image(expected)
    torch.testing.assert_close(picture, expected.clamp(0, 1), atol=within / 255, rtol=0)


def test_each_kind_of_control_changes_the_values_and_the_picture(ink, widgets):
    explorer = sf.explore(ink, size=40)
    assert isinstance(control(explorer, "fade"), widgets.FloatLogSlider)
    for name, value in {"edge": 0.6, "fade": 0.25, "steps": 5, "invert": True, "ink": "teal"}.items():
        control(explorer, name).value = value
    values = {"edge": 0.6, "fade": 0.25, "steps": 5, "invert": True, "ink": [0, 128 / 255, 128 / 255]}
    assert explorer.params == values
    assert_shows(explorer, ink.render(values, width=40, samples=2))
    explorer._buttons["Reset"].click()
    assert control(explorer, "edge").value == 0.3
    assert_shows(explorer, ink.render(width=40, samples=2))


def test_assigned_values_move_the_controls_even_beyond_their_range(ink):
    explorer = sf.explore(ink, size=8)
    explorer.params = {"edge": torch.tensor(1.5), "fade": -2}
    assert control(explorer, "edge").value == 1.5
    assert (explorer.params["edge"], explorer.params["fade"]) == (1.5, -2)


def test_a_fit_moves_every_control_but_the_locked_ones(ink, target):
    explorer = sf.explore(ink, target, {"fade": 0.75}, size=48)
    explorer._groups.rows["fade"].lock.click()
    explorer._buttons["Fit"].click()
    fit = explorer.wait()
    assert control(explorer, "edge").value == pytest.approx(0.625, abs=0.011)
    assert explorer.params == fit.params and fit.params["fade"] == 0.75
    assert_shows(explorer, ink.render(fit.params, width=48, height=32, samples=2))
    assert explorer._buttons["Stop"].disabled and not explorer._buttons["Fit"].disabled


def test_groups_menus_folds_seeds_and_undo(relief):
    explorer = sf.explore(relief, size=16)
    groups, start = explorer._groups, explorer.params
    assert list(groups.rows) == ["seed", "count", "shape", "clay"]
    groups.folds["Bumps", True].click()
    control(explorer, "shape").label = "ridged"
    for phase in (0.1, 0.2):
        control(explorer, "phase").value = phase
    explorer._buttons["Another seed"].click()
    assert explorer.params == start | {"shape": 1, "phase": 0.2, "seed": 1}
    assert_shows(explorer, relief.render(explorer.params, width=16, samples=2))
    while not explorer._buttons["Undo"].disabled:
        explorer._buttons["Undo"].click()
    assert explorer.params == start and control(explorer, "shape").label == "round"
    explorer._buttons["Redo"].click()
    assert explorer.params == start | {"shape": 1}


def test_each_view(relief, ink):
    target = relief.render({"clay": (0.7, 0.4, 0.5)}, width=24, samples=2)
    explorer, surface = sf.explore(relief, target, size=24), Surface.of(relief, None, 24, 24, 2)
    pane, flat = explorer._view, relief.render(width=24, samples=2)
    for view, expected in {
        "Split": torch.cat([target[..., :12], flat[..., 12:]], -1),
        "Height": surface.maps["height"],
        "Normals": 0.5 + 0.5 * surface.normals,
        "Roughness": surface.maps["roughness"],
        "Sphere": surface.sphere(size=24),
        "Lit": surface.plane(),
    }.items():
        pane.view.value = view
        assert_shows(explorer, expected)
    pane.canvas._received(None, {"kind": "point", "point": [0.75, 0.875]}, [])
    assert_shows(explorer, surface.plane((0.5, -0.75)))
    pane.view.value, pane.tiled.value = "Colour", True
    assert_shows(explorer, torch.nn.functional.avg_pool2d(flat.repeat(1, 3, 3), 3), within=1.1)
    pane.view.value = "Difference"
    # Only blue differs, by 0.2 times a shade whose mean is 0.8.
    assert f"{255 * 0.2 * 0.8 / 3:.1f}/255 apart" in explorer._status.value

    explorer = sf.explore(ink, size=8)
    explorer._view.view.value = "Height"
    assert not explorer._view.canvas.png and "no height output" in explorer._view.canvas.placeholder


def test_align_save_and_export_and_replacing_takes_an_answer(ink, target, tmp_path):
    explorer = sf.explore(ink, target, size=8)
    files, kept = explorer._files, tmp_path / "kept"
    explorer._align.value = "shift"
    assert explorer._workbench.options["align"] == "shift"

    def press(label, path=kept):
        files.path.value = str(path)
        files.buttons[label].click()
        explorer._documents.finish()

    press("Save")
    control(explorer, "edge").value = 0.5
    for label in ("Save", "Save", "Cancel", "Replace", "Save"):
        press(label)
    control(explorer, "fade").value = 0.25
    assert "exists already" in files.warning.value and sf.load_fit(kept).params["edge"] == 0.3
    press("Replace")
    assert not files.warning.value and sf.load_fit(kept).params["edge"] == 0.5
    (kept / "fitted.frag").write_text("// mine")
    press("Save")
    press("Replace")
    assert "fitted.frag (edited" in files.warning.value and (kept / "fitted.frag").read_text() == "// mine"
    press("Replace")
    assert sf.load(kept).params["edge"].default == 0.5
    files.format.value, files.side.value = "maps", 512
    press("Export", tmp_path / "maps")
    assert Image.open(tmp_path / "maps" / "color.png").size == (512, 341)


def test_stop_keeps_the_best_so_far(ink, target, held):
    explorer = sf.explore(ink, target, size=8)
    explorer.start_fit()
    assert held.wait(PATIENCE)
    explorer._buttons["Stop"].click()
    assert explorer.wait().stopped == "callback" and explorer.params == explorer.fit.params


def test_an_edit_ends_a_fit_and_stays_but_an_echo_does_not_end_it(ink, target, held):
    explorer = sf.explore(ink, target, size=8)
    explorer.start_fit()
    assert held.wait(PATIENCE)
    control(explorer, "edge").value = 0.3 + 1e-9
    assert explorer._workbench.fitting
    control(explorer, "edge").value = 0.9
    assert explorer.wait() is None and explorer.params["edge"] == 0.9


def test_a_fits_value_that_is_reported_on_the_kernels_thread_is_no_edit(ink, target):
    explorer = sf.explore(ink, target, size=8)
    # ipywidgets holds a control's notifications like this while it takes in a message from the browser.
    with control(explorer, "edge").hold_trait_notifications():
        explorer.start_fit()
        explorer.wait()
        state = explorer._workbench.state
    assert explorer._workbench.state == state


def test_a_fit_that_cannot_run_says_why(ink, target):
    explorer = sf.explore(ink, target, size=8, mask=torch.zeros(1, 32, 48))
    explorer.start_fit()
    with pytest.raises(sf.ShaderfitError, match="the mask hides every pixel"):
        explorer.wait()
    assert "the mask hides every pixel" in explorer._status.value


def test_it_starts_from_a_fit_or_its_folder_in_the_targets_shape(fit, tmp_path):
    fit.save(tmp_path)
    for start in (fit, tmp_path, tmp_path / "fit.json"):
        assert_shows(sf.explore(fit.shader, params=start, size=24), fit.shader.render(fit.params, 24, 16, 2))


def test_a_shader_that_counts_pixels_is_shown_at_the_targets_scale():
    bars = sf.Shader("void main() { gl_FragColor = vec4(vec3(step(2.0, mod(gl_FragCoord.x, 4.0))), 1.0); }")
    target = bars.render(width=8)
    assert_shows(sf.explore(bars, target, size=24), target.repeat_interleave(3, 1).repeat_interleave(3, 2))


def test_vectors_matrices_samplers_and_markup_in_descriptions(widgets):
    source = """
    /// "><script>
    uniform mat2 turn = mat2(1.0);
    uniform vec4 glaze[2];  // color
    uniform uint seed;
    uniform sampler2D paper;
    void main() { gl_FragColor = glaze[1] + turn[1].x + texture(paper, vec2(seed)); }
    """
    explorer = sf.explore(sf.Shader(source), params={"paper": torch.full((1, 2, 2), 0.25)}, size=2)
    control(explorer, "turn", 2).value = 0.5
    control(explorer, "glaze", 4).value = "#330000"
    assert_shows(explorer, torch.tensor([0.95, 0.75, 0.75, 1]).view(4, 1, 1).expand(4, 2, 2))
    label = explorer._groups.rows["turn"].widget.children[1].children[0].children[0]
    assert "&quot;&gt;&lt;script&gt;" in label.value and "<script>" not in label.value


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"allign": "shift"}, "no option named 'allign'; did you mean 'align'"),
        ({"align": "tilt"}, "align must be"),
        ({"params": {"egde": 1}}, "did you mean 'edge'"),
        ({"target": torch.zeros(2, 3, 4, 4)}, "target is a batch"),
        ({"size": 0}, "size must be at least 1"),
    ],
)
def test_mistakes_are_named_at_once(ink, options, message):
    with pytest.raises(sf.ShaderfitError, match=message):
        sf.explore(ink, **options)


def test_without_its_extra_it_names_that(ink, monkeypatch):
    hide_module(monkeypatch, "ipywidgets")
    with pytest.raises(sf.ShaderfitError, match="the 'notebook' extra"):
        sf.explore(ink)


def test_a_typed_colour_applies_or_is_refused_and_goes_back(ink):
    explorer = sf.explore(ink, size=8)
    box = explorer._groups.rows["ink"].boxes[0]
    box.value = "rgb(255, 0, 51)"
    assert explorer.params["ink"] == [1, 0, 0.2] and box.value == control(explorer, "ink").value == "#ff0033"
    box.value = "ff0000"
    assert "start a colour code with #" in explorer._status.value
    assert (box.value, explorer.params["ink"]) == ("#ff0033", [1, 0, 0.2])


def test_a_drag_is_one_step_of_undo_and_a_press_on_a_slider_ends_a_fit(ink, target, held):
    explorer = sf.explore(ink, target, size=8)
    for drag in ((0.4, 0.5), (0.6, 0.7)):
        explorer._view.canvas._received(None, {"kind": "press", "slider": True}, [])
        for edge in drag:
            control(explorer, "edge").value = edge
    for edge in (0.5, 0.3):
        explorer._buttons["Undo"].click()
        assert explorer.params["edge"] == edge
    explorer.start_fit()
    assert held.wait(PATIENCE) and not control(explorer, "edge").continuous_update
    explorer._view.canvas._received(None, {"kind": "press", "slider": True}, [])
    assert explorer.wait() is None and control(explorer, "edge").continuous_update


def test_tileable_is_one_control_for_the_fit_and_the_shader():
    explorer = sf.explore("wall", size=8)
    assert "tileable" not in explorer._groups.rows
    explorer._tileable.value = True
    assert explorer.params["tileable"] and explorer._workbench.keywords(explorer._workbench.state)["tileable"]
    explorer._buttons["Undo"].click()
    assert not explorer._tileable.value and not explorer.params["tileable"]


def test_a_file_opens_or_the_reason_is_shown_under_its_own_name(tmp_path):
    shader = sf.Shader("uniform sampler2D paper; void main() { gl_FragColor = texture(paper, vec2(0)); }")
    explorer = sf.explore(shader, size=2)
    dropped = {"kind": "file", "name": "notes.png", "start": 0, "last": True}
    explorer._photo.canvas._received(None, dropped, [b"no picture"])
    assert explorer._status.value.startswith("notes.png is not an image")
    for path in ("~nouser/x", "a" * 300, "a\0.json"):
        explorer._files.path.value = path
        explorer._files.buttons["Open"].click()
        assert path[:5] in explorer._status.value or "null character" in explorer._status.value

    box = explorer._groups.rows["paper"].boxes[0]
    box.value = "gone.png"
    assert "gone.png: no such file" in explorer._status.value and box.value == ""
    Image.new("RGB", (2, 2), "red").save(tmp_path / "red.png")
    box.value = str(tmp_path / "red.png")
    assert_shows(explorer, Image.new("RGB", (2, 2), "red"))
