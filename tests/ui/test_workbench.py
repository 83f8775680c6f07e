"""The work behind the window and the widget: undo, marks, what is unsaved, and saving and opening it."""

import json
import shutil

import pytest
import street
import torch
from PIL import Image
from support import RAMP, tree

import shaderfit as sf
from harness import ROOT
from shaderfit.ui.documents import Documents, Export
from shaderfit.ui.opening import prepared
from shaderfit.ui.photo import Photo
from shaderfit.ui.sections import label


def opened(shader=None, target=None, params=None, **options):
    workbench = prepared(shader, target, params, options)
    return workbench, Documents(workbench, lambda: None)


def fitted(workbench, search=True):
    workbench.start_fit(search=search)
    workbench.wait()
    assert workbench.failure is None
    return workbench.state.fit


def save(documents, folder):
    documents.save(folder)
    documents.finish()
    assert documents.message == (f"Wrote {folder}", True)


def test_a_drag_a_lock_and_a_whole_fit_are_one_step_each(ink, target):
    workbench, _ = opened(ink, target)
    states = [workbench.state]
    for edge in (0.4, 0.5):
        workbench.set({"edge": edge}, "edge")
    states.append(workbench.state)
    workbench.end_gesture()
    workbench.set({"edge": 0.55}, "edge")
    states.append(workbench.state)
    workbench.lock(["fade"], True)
    states.append(workbench.state)
    fit = fitted(workbench)
    assert fit.params["fade"] == 0.5 and fit.params["edge"] == pytest.approx(0.625, abs=0.011)
    for state in reversed(states):
        workbench.undo()
        assert workbench.state is state
    assert not workbench.can_undo and not workbench.is_unsaved()
    for _ in states:
        workbench.redo()
    assert workbench.state.fit is fit and workbench.state.is_fitted
    workbench.undo()
    workbench.reset("edge")
    assert not workbench.can_redo


def test_a_composed_material_is_refitted_around_its_locks(tmp_path):
    path = street.save(tmp_path / "street.png")
    workbench, documents = opened(None, path, crop=(60, 70, 96, 96), loss="texture")
    workbench.on_change = lambda: len(workbench.losses) > 1 and workbench.stop_fit()
    composed = fitted(workbench)
    assert workbench.status.startswith("Stopped: texture loss") and workbench.state.composes
    assert (composed.image - composed.target).mean((1, 2)).abs().max() < 0.04

    # The photograph is now greener than the material, which no return to the composed values can mend.
    greener = sf.load_image(path) * torch.tensor([0.7, 1.2, 0.8, 1]).view(4, 1, 1)
    workbench.on_change = lambda: None
    workbench.set_target(greener.clamp(0, 1)[:, 70:166, 60:156])
    workbench.set({"scale": 5.0, "mottling": 0.75})
    workbench.lock(["mottling"], True)
    refitted = fitted(workbench)
    assert refitted.shader is composed.shader and refitted.status == "likeness"
    assert (refitted.params["mottling"], refitted.params["scale"]) == (0.75, pytest.approx(1))
    wanted = refitted.target.mean((1, 2))
    before, after = ((fit.image.mean((1, 2)) - wanted).abs().max() for fit in (composed, refitted))
    assert after < 0.03 and before > 0.1
    assert workbench.losses == sorted(workbench.losses, reverse=True)

    # Values that are set by hand are judged by the same loss, and not by their pixels.
    workbench.reseed()
    save(documents, tmp_path / "fit")
    reopened, _ = opened(tmp_path / "fit")
    assert reopened.status.startswith("A likeness: texture loss") and reopened.state.locked == {"mottling"}
    workbench.set({name: [0.0, 0.0, 1.0] for name in refitted.params if name.endswith("_color")})
    save(documents, tmp_path / "fit")
    assert sf.load_fit(tmp_path / "fit").status == "failed"


def test_a_fit_is_shown_under_its_photographs_sun(sunlit):
    workbench, fit = opened(sunlit)[0], sf.load_fit(sunlit)
    assert (fit.image - fit.shader.render(fit.params, 64)).abs().mean() > 0.02
    assert torch.allclose(workbench.scene((64, 64)).as_photographed((64, 64)), fit.image, atol=1e-5)


def test_a_second_fit_is_blended_over_the_first_which_undo_brings_back(sunlit, placed, tmp_path):
    workbench, documents = opened()
    documents.drop(placed)
    workbench.set({"brick_scale": 3.0})
    first = workbench.state
    documents.drop(sunlit)
    state = workbench.state
    assert state.shader.params["under_brick_scale"].default == 3 and "over_rust_color" in state.params
    assert (state.resolution, state.photo, documents.folder) == (
        (96, 64),
        None,
        None,
    ) and workbench.is_unsaved()
    assert state.substance_of("over_rust_coverage") == "over_rust" and state.substance_of("coverage") is None
    documents.save(tmp_path / "both")
    documents.finish()
    documents.drop(tmp_path / "both")
    assert {"under_coverage", "over_coverage"} <= workbench.state.params.keys()
    workbench.undo()
    workbench.undo()
    assert workbench.state is first
    documents.open(sunlit)
    assert workbench.state.shader.name == "rusty"


def test_a_label_leaves_out_its_groups_title():
    source = """
    uniform float dark_veins_width, dark_veins, dark_veins_, dark_spots;  // group(Dark veins)
    uniform float _plain;
    void main() { gl_FragColor = vec4(dark_veins_width, dark_veins, dark_veins_ + _plain, dark_spots); }
    """
    labels = [label(*item) for item in sf.Shader(source).params.items()]
    assert labels == ["width", "dark_veins", "dark_veins_", "dark_spots", "_plain"]


def test_undo_after_a_reload_keeps_the_new_text(tmp_path):
    (tmp_path / "ramp.frag").write_text(RAMP)
    workbench, documents = opened(tmp_path / "ramp.frag")
    workbench.set({"slope": 0.9})
    (tmp_path / "ramp.frag").write_text(RAMP.replace("slope = 0.5", "slope = 0.25"))
    assert any(documents.poll() for _ in range(2)) and workbench.state.values["slope"] == 0.9
    workbench.undo()
    assert workbench.state.values["slope"] == 0.25 and not workbench.is_unsaved()


def test_work_that_only_undo_still_has_is_unsaved(ink, target, tmp_path):
    workbench, documents = opened(ink, target)
    documents.choose("box")
    assert not workbench.is_unsaved()
    workbench.set({"edge_smooth": 0.125})
    documents.choose("brick")
    assert workbench.is_unsaved()
    save(documents, tmp_path)
    assert not workbench.is_unsaved()
    workbench.set({"brick_scale": 3.0})
    assert workbench.is_unsaved() and not workbench.is_unsaved(values_are_kept=True)
    workbench.mark(workbench.state.photo.with_crop((0, 0), (9, 9)))
    assert workbench.is_unsaved(values_are_kept=True)


def test_marks_leave_only_the_wall_as_a_fit_reads_it(tmp_path):
    photo = Photo.read(street.save(tmp_path / "street.png"))
    assert street.foreign(photo.surface) > 0.3
    for index, corner in enumerate(street.CORNERS):
        photo = photo.with_corner(index, corner)
    assert 0.002 < street.foreign(photo.surface) < 0.03
    assert photo.with_corner(0, (300, 230)) is photo and photo.with_crop((5, 5), (6, 90)) is photo
    painted = photo.painted([street.BLOB[0]], 0.06, hide=True)
    assert street.foreign(painted.surface) == 0
    seen = sf.fit(
        "box", painted.source, fixed=list(sf.load("box").params), **painted.marks, loss="mse"
    ).target
    torch.testing.assert_close(painted.surface, seen)
    assert painted.painted([street.BLOB[0]], 0.07, hide=False).mask is None
    cropped = painted.with_crop((400, 100.4), (100, -5))
    assert (cropped.crop, cropped.corners, cropped.resolution) == ((100, 0, 220, 100), None, (220, 100))


def test_a_large_photograph_is_marked_in_its_own_pixels():
    image = Image.new("RGB", (2600, 200), "red")
    image.paste("blue", (1300, 0, 2600, 200))
    photo = Photo.read(image, crop=(1200, 0, 400, 200)).painted([(1400, 0), (1400, 200)], 0.01, hide=True)
    red, _, blue, alpha = photo.surface.mean((1, 2)).tolist()
    assert photo.resolution == (400, 200) and photo.preview.shape[2] == 2048
    assert (red, blue, alpha) == pytest.approx((0.25, 0.75 - 52 / 400, 1 - 52 / 400), abs=0.02)


def test_a_slider_keeps_the_placement_and_lighting_also_through_saving(placed, tmp_path):
    folder = shutil.copytree(placed, tmp_path / "fit")
    before, (workbench, documents) = sf.load_fit(folder), opened(folder)
    assert workbench.state.locked == {"brick_shift"} and workbench.options["align"] == "shift"
    assert workbench.state.is_fitted and not workbench.is_unsaved()
    workbench.set({"color_brick": [0.0, 0.0, 1.0]})
    shown = workbench.scene((1, 1)).as_photographed((96, 64))
    save(documents, folder)
    after = sf.load_fit(folder)
    assert after.params == before.params | {"color_brick": [0.0, 0.0, 1.0]}
    assert after.placement == before.placement and after.to_json()["lighting"]["x"] == -0.5
    assert (
        (shown - after.image).abs().mean() < 0.02 < (shown - after.shader.render(after, 96, 64)).abs().mean()
    )
    torch.testing.assert_close(after.target, before.target)

    # Another part of the photograph lies elsewhere, and the fit's own folder still takes it.
    workbench.mark(workbench.state.photo.with_crop((0, 0), (32, 32)).painted([(4, 4)], 0.01, hide=True))
    assert workbench.scene((1, 1)).placement is None
    save(documents, folder)
    assert sf.load_fit(folder).target.shape == (4, 32, 32)


def test_arguments_take_the_place_of_a_saved_fits_marks_and_options(placed):
    workbench, _ = opened(placed / "fit.json", corners=[(0, 0), (50, 0), (50, 40), (0, 40)], align="affine")
    photo = workbench.state.photo
    assert (photo.crop, photo.resolution, workbench.options["align"]) == (None, (50, 40), "affine")
    assert photo.mask is not None


def test_values_with_no_target_are_saved_opened_and_saved_again(ink, tmp_path):
    workbench, documents = opened(ink, params={"edge": 0.75})
    save(documents, tmp_path)
    workbench, documents = opened(tmp_path)
    assert workbench.state.values["edge"] == 0.75
    workbench.set({"steps": 5})
    save(documents, tmp_path)
    assert json.loads((tmp_path / "params.json").read_text())["steps"] == 5


def test_no_input_and_no_fit_is_written_over(ink, target, placed, tmp_path):
    sf.save_image(target, tmp_path / "render.png")
    sf.save_image(torch.ones(1, 32, 48), tmp_path / "color.png")
    workbench, documents = opened(ink, tmp_path / "render.png", mask=tmp_path / "color.png")
    workbench.mark(workbench.state.photo.cleared("Paint out"))
    with pytest.raises(sf.ShaderfitError, match=r"would replace the input .*render\.png"):
        documents.save(tmp_path)
    with pytest.raises(sf.ShaderfitError, match=r"would replace the input .*color\.png"):
        documents.export(Export("maps"), tmp_path)
    with pytest.raises(sf.ShaderfitError, match="holds a fit"):
        opened(ink)[1].save(placed)


def test_inline_numbers_become_controls_on_request_and_by_a_fit():
    source = "in vec2 uv; void main() { gl_FragColor = vec4(vec3(uv.x * 0.4), 1.0); }"
    shader = sf.Shader(source)
    workbench, documents = opened(shader, sf.Shader(source.replace("0.4", "0.6")).render(width=16))
    documents.expose()
    assert list(workbench.state.values.values()) == [0.4] and not documents.can_expose
    workbench.undo()
    fitted(workbench)
    assert list(workbench.state.values.values()) == [pytest.approx(0.6, abs=0.01)]


def test_tileable_reaches_a_shaders_own_switch():
    shader = sf.Shader(RAMP.replace("void main", "uniform bool wraps = false; // fixed tiled(1)\nvoid main"))
    workbench, _ = opened(shader, shader.render(width=16), tileable=True)
    assert fitted(workbench, search=False).params["wraps"] is True


def test_a_reopened_material_is_named_after_its_folder(tmp_path):
    folder = shutil.copytree(ROOT / "tests/data/format-2/material", tmp_path / "rock")
    workbench, documents = opened(folder)
    assert (workbench.title, documents.suggested(".html"), documents.folder) == ("rock", "rock.html", folder)
    documents.export(Export("html"), tmp_path / "a.html")
    documents.finish()
    sf.load_fit(folder).export("html", tmp_path / "b.html")
    assert '"name": "rock"' in (page := (tmp_path / "a.html").read_text())
    assert page == (tmp_path / "b.html").read_text()


def test_values_with_no_target_keep_their_images_pixels_and_not_their_paths(tmp_path):
    shader = sf.Shader("uniform sampler2D paper; void main() { gl_FragColor = texture(paper, vec2(0)); }")
    Image.new("RGB", (2, 2), "red").save(tmp_path / "private.jpg", comment="private")
    save(opened(shader, params={"paper": tmp_path / "private.jpg"})[1], tmp_path / "out")
    assert not any(b"private" in data for data in tree(tmp_path / "out").values())
    workbench, documents = opened(tmp_path / "out")
    assert torch.equal(
        sf.load_image(workbench.state.values["paper"]), sf.load_image(tmp_path / "private.jpg")
    )
    save(documents, tmp_path / "out")
    (tmp_path / "out/params.json").write_text('{"paper": "../private.jpg"}')
    with pytest.raises(sf.ShaderfitError, match="leads out of the fit's own folder"):
        opened(tmp_path / "out")
