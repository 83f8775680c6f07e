"""A saved fit is whole: it opens as the same fit anywhere, goes on, and never costs the user a file."""

import json
import os
import shutil
import signal
from pathlib import Path

import pytest
import torch
from fit_cases import clutter, picture, shader
from support import RAMP, save_ramp, tree

import shaderfit as sf
from harness import ROOT
from shaderfit.workflow import result

RELEASED = ROOT / "tests/data/format-1"
PATCHES = sf.Shader(
    """in vec2 uv;
out vec4 o;
#define GAP 0.4
uniform sampler2D paper;
uniform float count = 3.0;    // range(2, 9)
uniform vec3 ink = vec3(0.5); // color
void main() {
    vec2 cell = smoothstep(GAP - 0.1, GAP + 0.1, abs(2.0 * fract(uv * count) - 1.0));
    o = vec4(mix(ink, texture(paper, uv).rgb, max(cell.x, cell.y)), 1.0);
}
""",
    name="patches",
    expose=["GAP"],
    ranges={"GAP": (0.2, 0.8)},
)
TRUTH = {"count": 4.0, "ink": [0.7, 0.3, 0.2], "GAP": 0.6}


@pytest.fixture(scope="module")
def ramp():
    return sf.Shader(RAMP, name="ramp")


@pytest.fixture(scope="module")
def framed():
    """A fit with a sampler of floats, a mask, a crop and a placement."""
    paper = 0.8 + 0.1 * clutter(8)
    scene = clutter(80)
    scene[:, 8:72, 10:74] = picture(PATCHES, TRUTH | {"paper": paper}, 64).roll(3, 2)
    mask = torch.ones(1, 80, 80)
    mask[:, :20, :20] = 0
    return sf.fit(
        PATCHES,
        scene,
        init=TRUTH,
        fixed={"paper": paper},
        mask=mask,
        crop=(10, 8, 64, 64),
        align="shift",
        seed=2,
    )


@pytest.fixture
def saved(framed, tmp_path):
    framed.save(tmp_path / "first")
    return (tmp_path / "first").rename(tmp_path / "moved")


def test_a_moved_folder_opens_as_the_same_fit_and_writes_nothing(framed, saved):
    before = tree(saved.parent)
    for path in (saved, str(saved / "fit.json")):
        fit = sf.load_fit(path)
        for name in (
            "params",
            "status",
            "mse",
            "explained",
            "loss",
            "samples",
            "placement",
            "history",
            "notes",
        ):
            assert getattr(fit, name) == getattr(framed, name), name
        assert torch.equal(fit.target, framed.target) and torch.equal(fit.image, framed.image)
        assert str(fit) == str(framed) and fit.shader.params == PATCHES.params
        assert fit.to_json() == framed.to_json() == json.loads(before["moved/fit.json"])
    assert framed.placement is not None and tree(saved.parent) == before


def test_refining_keeps_the_mask_the_crop_and_the_placement(framed, saved):
    fit = sf.load_fit(saved).refine(search=False)
    assert torch.equal(fit.target, framed.target) and fit.loss <= framed.loss
    assert (torch.tensor(fit.placement) - torch.tensor(framed.placement)).abs().max() < 0.02
    assert (fit.to_json()["seed"], fit.to_json()["settings"]["align"]) == (2, "shift")
    fit.save(saved)
    assert sf.load_fit(saved).params == fit.params


def test_going_on_for_a_moment_loses_nothing(framed):
    fit = framed.refine(callback=lambda _: True)
    assert fit.stopped == "callback" and fit.mse <= framed.mse and fit.placement is not None


def test_refine_takes_the_keywords_of_fit(ramp, tmp_path):
    held = sf.fit(ramp, save_ramp(tmp_path / "a.png", 0.8), fixed={"slope": 0.3}, loss="mse")
    assert held.refine().params["slope"] == 0.3
    assert held.refine(init={"slope": 0.4}).params["slope"] == 0.4
    assert held.refine(fixed=[]).params["slope"] == pytest.approx(0.8, abs=0.01)
    with pytest.raises(sf.ShaderfitError, match="no option named 'tme'; did you mean 'time'"):
        held.refine(tme=1)


def test_the_target_is_saved_as_it_was_when_it_was_fitted(ramp, tmp_path):
    image = ramp.render({"slope": 0.8}, 16)
    fits = sf.fit(ramp, save_ramp(tmp_path / "a.png", 0.8)), sf.fit(ramp, image)
    save_ramp(tmp_path / "a.png", 0.2)
    image.zero_()
    for fit in fits:
        fit.save(tmp_path / "out")
        assert sf.load_fit(tmp_path / "out").refine(seed=1).params["slope"] == pytest.approx(0.8, abs=0.01)
    assert len(list(tmp_path.glob("out/target-*"))) == 1


def test_a_function_is_asked_for_again_and_never_dropped(ramp, tmp_path):
    def absolute(image, target):
        return (image - target).abs().mean()

    target = save_ramp(tmp_path / "a.png", 0.8)
    sf.fit(ramp, target, loss=absolute, penalty=lambda _: 0.5, search=False).save(tmp_path / "out")
    fit = sf.load_fit(tmp_path / "out")
    assert fit.loss == pytest.approx(0.5 + float(absolute(fit.image, fit.target)))
    with pytest.raises(sf.ShaderfitError, match="give the loss again"):
        fit.refine()
    with pytest.raises(sf.ShaderfitError, match="had a penalty"):
        fit.refine(loss=absolute)
    assert fit.refine(loss=absolute, penalty=None).loss < 0.01


def test_a_fit_or_its_path_stands_for_params_and_init(framed, saved):
    expected = PATCHES.render(sf.load_fit(saved), 16)
    assert expected[:3].amax() > 0.8, "The sampler came too"
    for given in (framed, saved, str(saved / "fit.json")):
        assert torch.equal(PATCHES.render(given, 16), expected)
        again = sf.fit(PATCHES, expected, init=given, fixed=list(TRUTH))
        assert again.params == framed.params
        assert "not its mask, crop, placement" in str(again) and "--resume" in str(again)


def test_edits_to_the_folder_are_kept_and_judged_anew(ramp, tmp_path):
    fit = sf.fit(ramp, save_ramp(tmp_path / "a.png", 0.8))
    record, source = fit.save(tmp_path / "out")[:2]
    data = fit.to_json()
    record.write_text(json.dumps(data | {"params": data["params"] | {"slope": 0.2}}))
    assert (sf.load_fit(record).status, sf.load_fit(record).params["slope"]) == ("failed", 0.2)
    source.write_text(source.read_text().replace("0.75 * slope", "1.5 * slope"))
    edited = sf.load_fit(record)
    assert (
        edited.params["slope"] == 0.2
        and edited.status != "exact"
        and edited.refine().params["slope"] == pytest.approx(0.4, abs=0.01)
    )


def test_values_changed_on_the_fit_are_saved_with_their_own_picture(ramp, tmp_path):
    fit = sf.fit(ramp, save_ramp(tmp_path / "a.png", 0.8))
    fit.params["slope"] = 0.2
    _, source, render, _ = fit.save(tmp_path / "out")
    assert (sf.load(source).render(None, 32, 16) - sf.load_image(render)).abs().max() < 1 / 255
    assert sf.load_fit(tmp_path / "out").status == "failed"


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"inputs": {"maps": {"color": {"file": "../secret.png"}}}}, "a file in the fit's own folder"),
        ({"inputs": {"maps": {"color": {"file": "render.png", "sha256": "0"}}}}, "render.png has changed"),
        ({"inputs": {"maps": {"color": {"file": "gone.png"}}}}, "gone.png is missing"),
        ({"placement": [[1, 0], [0, 1]]}, "three rows of three numbers"),
        ({"lighting": {"x": "bright"}}, "is damaged"),
        ({"status": "great"}, "the status must be"),
        ({"samples": 10**6}, "the limit is 64"),
        ({"settings": {"loss": "os.system"}}, "loss must be"),
        ({"ranking": 3}, "is damaged"),
    ],
)
def test_a_damaged_fit_is_explained(saved, change, words):
    (saved / "fit.json").write_text(json.dumps(json.loads((saved / "fit.json").read_text()) | change))
    with pytest.raises(sf.ShaderfitError, match=words):
        sf.load_fit(saved)


@pytest.mark.parametrize("name", ["1/plain", "1/placed", "2/placed", "2/maps", "2/material"])
def test_a_fit_that_a_release_saved_opens_whole_and_is_saved_in_format_3(name, tmp_path):
    folder = ROOT / f"tests/data/format-{name}"
    text = (folder / "fit.json").read_text()
    # The one migration of a value: the summary statistics have a name of their own.
    old = json.loads(text if "material" in name else text.replace('"texture"', '"statistics"'))
    (first := sf.load_fit(folder)).save(tmp_path)
    for fit in (first, sf.load_fit(tmp_path)):
        new = fit.to_json()
        assert (old["format"], new["format"]) == (int(name[0]), 3)
        for key in old.keys() - {"format", "version", "shader", "settings", "inputs"}:
            assert new[key] == old[key], key
        assert old["settings"].items() <= new["settings"].items()
        assert (fit.image.clamp(0, 1) - sf.load_image(folder / "render.png")).abs().mean() < 0.3 / 255
        assert name == "1/placed" or torch.equal(fit.target, first.target)
    assert (tmp_path / "compare.png").exists()


def test_a_fit_that_the_release_saved_goes_on_or_names_what_it_lacks():
    assert sf.load_fit(RELEASED / "plain").refine(search=False).status == "exact"
    with pytest.raises(sf.ShaderfitError, match="without its target"):
        sf.load_fit(RELEASED / "placed").refine()


def test_a_material_that_the_release_composed_refines_and_exports(tmp_path):
    fit = sf.load_fit(ROOT / "tests/data/format-2/material")
    fit.params["base_color"] = [0.2, 0.2, 0.8]
    wrong = fit.to_json()["loss"]["value"]
    refined = fit.refine(time=None, callback=lambda progress: progress.solution.errors["texture"] < 0.6)
    assert wrong > 1 and refined.loss < 0.6 and refined.status == "likeness"
    names = {path.name for path in refined.export("maps", tmp_path, width=16)}
    assert {"color.png", "normal_gl.png", "roughness.png"} <= names


def test_our_stale_files_go_and_the_users_stay(ramp, saved, tmp_path):
    level = sf.TorchShader(
        lambda uv, k: (k * uv[..., :1]).repeat_interleave(3, -1), {"k": sf.Param(0.1, 0, 1)}
    )
    fit = sf.fit(level, level.render({"k": 0.6}, 16))
    released = Path(shutil.copytree(RELEASED.with_name("format-2") / "placed", tmp_path / "released"))
    edited = Path(shutil.copytree(saved, tmp_path / "edited"))
    (edited / "fitted.frag").write_text("// mine")
    for folder in (saved, released, edited):
        (folder / "mask-00000000.png").write_text("mine")
        fit.save(folder)
        ours = {"fit.json", "render.png", "compare.png", fit.to_json()["inputs"]["maps"]["color"]["file"]}
        assert set(tree(folder)) - ours == {"mask-00000000.png", *["fitted.frag"] * (folder == edited)}
    with pytest.raises(sf.ShaderfitError, match="written in torch"):
        sf.load_fit(saved)
    assert torch.equal(sf.load_fit(saved, shader=level).image, fit.image)


@pytest.mark.parametrize("role", ["target", "mask", "sampler", "include", "init"])
def test_no_input_is_replaced_by_a_save_an_export_or_an_animation(tmp_path, monkeypatch, role):
    monkeypatch.chdir(tmp_path)
    paths = {
        name: Path("render.png" if name == role else name)
        for name in ("target", "mask", "sampler", "include", "init")
    }
    for name in ("target", "mask", "sampler"):
        save_ramp(Path("a.png"), 0.8).rename(paths[name])
    paths["include"].write_text("uniform sampler2D unused;")
    paths["init"].write_text('{"slope": 0.7}')
    Path("ramp.frag").write_text(RAMP.replace("in vec2", f'#include "{paths["include"]}"\nin vec2'))
    options = {"mask": paths["mask"], "init": paths["init"], "fixed": {"unused": paths["sampler"]}}
    fit = sf.fit("ramp.frag", paths["target"], search=False, **options)
    monkeypatch.chdir(ROOT)
    before, path = tree(tmp_path), tmp_path / "render.png"
    for write in (
        lambda: fit.save(tmp_path),
        lambda: fit.export("glsl", path),
        lambda: fit.save_animation(path),
    ):
        with pytest.raises(sf.ShaderfitError, match="would replace the input"):
            write()
    assert tree(tmp_path) == before


def test_whichever_move_fails_the_folder_holds_the_old_fit_or_the_new(ramp, saved, tmp_path, monkeypatch):
    fit, old, replace = sf.fit(ramp, save_ramp(tmp_path / "a.png", 0.8)), tree(saved), os.replace
    fit.to_json()
    for failing in range(5):
        calls = iter(range(100))

        def flaky(source, destination, failing=failing, calls=calls):
            if next(calls) == failing:
                raise OSError(28, "No space left on device")
            replace(source, destination)

        monkeypatch.setattr(os, "replace", flaky)
        with pytest.raises(sf.ShaderfitError, match="no space left"):
            fit.save(saved)
        assert tree(saved) == old


def test_the_fit_is_on_disk_before_anything_optional_is_computed(ramp, tmp_path, monkeypatch):
    monkeypatch.setattr(result, "undetermined", lambda *_: signal.raise_signal(signal.SIGINT))
    fit = sf.fit(ramp, save_ramp(tmp_path / "a.png", 0.8))
    with pytest.raises(KeyboardInterrupt):
        fit.save(tmp_path / "out")
    assert sf.load_fit(tmp_path / "out").params == fit.params


def test_the_budget_covers_the_report(ramp, tmp_path, monkeypatch):
    def endless(problem, solution, tick):
        while True:
            tick()

    monkeypatch.setattr(result, "undetermined", endless)
    fit = sf.fit(ramp, save_ramp(tmp_path / "a.png", 0.8), time=0.2)
    assert "It was not checked whether the target determines" in str(fit)


@pytest.mark.skipif(os.name != "posix", reason="needs a file name that is not UTF-8")
def test_names_that_are_not_utf_8_are_saved_and_opened(tmp_path):
    path = tmp_path / os.fsdecode(b"d\xe9grad\xe9.frag")
    path.write_text(RAMP)
    fit = sf.fit(path, save_ramp(tmp_path / "a.png", 0.8).rename(path.with_suffix(".png")))
    fit.save(tmp_path / "out").pop(0).read_text("utf-8")
    assert sf.load_fit(tmp_path / "out").shader.name == path.stem


def test_inline_numbers_are_fitted_unasked_listed_by_line_and_kept(tmp_path):
    waves = shader("\nfloat wave = sin(12.0 * uv.x);\nc = vec3(0.5 + 0.3 * wave);")
    fit = sf.fit(waves, picture(sf.Shader(waves.source.replace("12.0", "14.0")), None, 48))
    assert fit.status == "exact" and "declares no parameter" in str(fit)
    change = fit.to_json()["changes"][0]
    assert (change["line"], change["old"], float(change["new"])) == (4, "12.0", pytest.approx(14, abs=0.05))
    assert f"line 4  {change['name']}" in str(fit) and f"12.0 -> {change['new']}" in str(fit)
    assert change["new"] in fit.save(tmp_path)[1].read_text()
    assert str(sf.load_fit(tmp_path)) == str(fit)
