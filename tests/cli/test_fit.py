import inspect
import json
import signal
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from support import RAMP, save_ramp

import shaderfit as sf
from harness import ROOT
from shaderfit.cli import command_parser

FIT = "fit ramp.png --shader ramp.frag --out out"


def saved():
    return json.loads(Path("out/fit.json").read_text())


@pytest.mark.parametrize("name", ["box", "brick"])
def test_a_sample_is_recovered(shaderfit, name):
    done = shaderfit(f"fit --shader {name} --out out", ROOT / f"assets/{name}.png")
    assert (done.status, done.err) == (0, "")
    assert {path.name for path in Path("out").iterdir()} == {
        saved()["inputs"]["maps"]["color"]["file"],
        "fit.json",
        "fitted.frag",
        "render.png",
        "compare.png",
    }
    for parameter, truth in json.loads((ROOT / f"assets/{name}.json").read_text()).items():
        assert saved()["params"][parameter] == pytest.approx(truth, abs=0.02)
        assert parameter in done.out


def test_json_goes_to_standard_output_and_both_results_render_again(shaderfit):
    assert json.loads(shaderfit(f"{FIT} --json").out) == saved()
    shaderfit("render ramp.frag --params out/fit.json --width 32 --out a.png")
    shaderfit("render out/fitted.frag --width 32 --height 16 --out b.png")
    for name in ("a.png", "b.png"):
        assert (sf.load_image(name) - sf.load_image("ramp.png")).abs().max() < 1.5 / 255


def test_every_option_of_fit_that_can_be_typed_is_a_flag():
    renamed = {"fixed": "--fix", "search": "--no-search", "progress": "--quiet"}
    typed = inspect.signature(sf.fit).parameters.keys() - {"target", "penalty", "callback"}
    usage = command_parser("fit").format_usage()
    assert [name for name in typed if renamed.get(name, f"--{name}") not in usage] == []


def test_fixed_values_come_from_the_flag_the_start_or_the_default(shaderfit):
    shaderfit(f"{FIT} --fix ink=#cc6633")
    assert saved()["params"] == {"slope": pytest.approx(0.8, abs=0.01), "ink": pytest.approx([0.8, 0.4, 0.2])}
    shaderfit(f"{FIT} --fix slope --init slope=0.79 --no-search --loss mse")
    assert saved()["params"]["slope"] == pytest.approx(0.79)
    shaderfit(f"{FIT} --fix slope --loss mse")
    assert saved()["params"]["slope"] == 0.5


def test_crop_and_mask_choose_the_pixels(shaderfit):
    scene = np.random.default_rng(0).integers(0, 256, (30, 50, 3), np.uint8)
    scene[4:20, 10:42] = Image.open("ramp.png")
    mask = np.full((30, 50), 255, np.uint8)
    scene[4:9, 30:42] = mask[4:9, 30:42] = 0
    Image.fromarray(scene).save("ramp.png")
    Image.fromarray(mask).save("mask.png")
    assert shaderfit(f"{FIT} --crop 10,4,32,16 --mask mask.png").status == 0
    assert saved()["params"]["slope"] == pytest.approx(0.8, abs=0.01)


def test_a_failed_fit_is_saved_and_exits_1(shaderfit):
    done = shaderfit("fit --shader ramp.frag --out out --loss mse", ROOT / "assets/box.png")
    assert (done.status, saved()["status"]) == (1, "failed")
    assert "failed" in done.err


def test_a_folder_is_summarised_and_its_errors_go_to_standard_error(shaderfit):
    save_ramp(Path("photos/a.png"), 0.3)
    Path("photos/b.png").touch()
    done = shaderfit("fit photos --shader ramp.frag --out out")
    assert (done.status, done.err) == (1, f"{Path('photos/b.png')} is empty\n")
    assert "1 exact, 1 error; wrote summary.csv and contact-sheet.png in out" in done.out
    save_ramp(Path("photos/b.png"), 0.6)
    done = shaderfit("fit photos --shader ramp.frag --out out --json")
    assert (done.status, [row["reused"] for row in json.loads(done.out)]) == (0, [True, False])


def test_a_pattern_that_the_shell_left_alone_is_expanded(shaderfit):
    for name in ("a1.png", "a2.png", "a[1].png"):
        save_ramp(Path(name), 0.3)
    done = shaderfit("fit a?.png a[1].png --shader ramp.frag --out out --json")
    assert [row["path"] for row in json.loads(done.out)] == ["a1.png", "a2.png", "a[1].png"]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("fit rmap.png --out out", "rmap.png: no such file; did you mean 'ramp.png'?"),
        ("fit brick ramp.png --out out", "brick is a shader, not an image: write --shader brick"),
        ("fit ramp.png ramp.frag --out out", "write --shader ramp.frag"),
        ("fit ramp.png --out out --fix slope", "need --shader"),
        (f"{FIT} --fix slop", "no parameter named 'slop'; did you mean 'slope'?"),
        (f"{FIT} --mask black.png", "the mask hides every pixel"),
        (f"{FIT} --crop 20,0,20,8", "32 × 16"),
        (f"{FIT} --device cdua", "cdua"),
    ],
)
def test_a_mistake_is_named_and_writes_nothing(shaderfit, line, words):
    Image.new("L", (32, 16)).save("black.png")
    done = shaderfit(line)
    assert (done.status, done.out, Path("out").exists()) == (1, "", False)
    assert words in done.err


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (
            "fit render.png --shader ramp.frag --out .",
            "writing render.png would replace the input render.png",
        ),
        (
            "fit ramp.png --shader fitted.frag --out .",
            "writing fitted.frag would replace the input fitted.frag",
        ),
        ("fit ramp.png --shader ramp.frag --out ramp.png/out", "ramp.png is a file, not a folder"),
    ],
)
def test_the_output_is_checked_before_the_fit_starts(shaderfit, monkeypatch, line, words):
    monkeypatch.setattr("shaderfit.workflow.running.run", lambda *_, **__: pytest.fail("the fit started"))
    Path("render.png").write_bytes(Path("ramp.png").read_bytes())
    Path("fitted.frag").write_bytes(Path("ramp.frag").read_bytes())
    done = shaderfit(line)
    assert done.status == 1
    assert words in done.err


@pytest.mark.parametrize("size", [(1, 1), (3, 2), (200, 1), (1, 200)])
@pytest.mark.parametrize("flags", ["", "--loss statistics", "--align perspective --tileable"])
def test_a_grey_strip_or_speck_of_noise_gets_a_result_of_its_size(shaderfit, size, flags):
    Image.fromarray(np.random.default_rng(0).integers(0, 256, size[::-1], np.uint8)).save("ramp.png")
    assert shaderfit(f"{FIT} {flags}").status == (saved()["status"] == "failed")
    assert sf.load_image("out/render.png").shape == (4, *size[::-1])


def test_resume_goes_on_in_place_with_the_saved_options_and_any_new_flags(shaderfit):
    Image.new("L", (32, 16), 200).save("mask.png")
    shaderfit(f"{FIT} --mask mask.png --crop 0,0,32,8 --range slope=0.1,0.5 --loss mse --seed 4")
    assert saved()["params"]["slope"] == 0.5 and "--range" in saved()["notes"][-1]
    for name in ("mask.png", "ramp.png", "ramp.frag"):
        Path(name).unlink()
    done = shaderfit("fit --resume out --range slope=0.1,1")
    assert (done.status, saved()["params"]["slope"]) == (0, pytest.approx(0.8, abs=0.01))
    assert [saved()["settings"][name] for name in ("mask", "crop", "loss")] == [True, [0, 0, 32, 8], "mse"]
    shaderfit("fit --resume out/fit.json --fix slope=0.7 --no-search --out other")
    assert (sf.load_fit("other").params["slope"], saved()["status"], saved()["seed"]) == (0.7, "exact", 4)


def test_init_says_what_it_leaves_behind(shaderfit):
    shaderfit(f"{FIT} --crop 0,0,32,8")
    done = shaderfit("fit ramp.png --shader ramp.frag --init out/fit.json --no-search --out other")
    assert "not its crop" in done.out and "--resume" in done.out


def test_a_fits_sampler_and_samples_come_back_however_it_is_named(shaderfit):
    Path("photo.frag").write_text(
        "in vec2 uv; out vec4 o; uniform sampler2D photo; uniform float gain = 1.0; // range(0.2, 2)\n"
        "void main() { o = vec4(gain * texture(photo, uv).rgb * step(uv.y, uv.x), 1.0); }"
    )
    shaderfit(
        "render photo.frag --set photo=ramp.png --set gain=0.7 --width 32 --height 16 --samples 4 --out a.png"
    )
    shaderfit("fit a.png --shader photo.frag --fix photo=ramp.png --out out")
    Path("ramp.png").unlink()
    for words in ("photo.frag --params out", "out", "out/fit.json", "out/fitted.frag"):
        assert shaderfit(f"render {words} --width 32 --out b.png").status == 0
        assert torch.equal(sf.load_image("b.png"), sf.load_image("out/render.png"))
    assert shaderfit("fit a.png --shader out --out again").status == 0
    assert (
        "would replace the input"
        in shaderfit("export photo.frag --params out --to html --out out/fit.json").err
    )


def test_maps_are_given_by_flag_or_found_as_sets(shaderfit):
    source = RAMP.replace("out vec4 fragColor;", "out vec4 fragColor; out float height;")
    Path("ramp.frag").write_text(source.replace("{ fragColor", "{ height = slope * uv.y; fragColor"))
    for name, slope in (("rock", 0.4), ("sand", 0.8)):
        save_ramp(Path(f"sets/{name}_diff_1k.png"), slope)
        line = f"render ramp.frag --set slope={slope} --output height --width 32 --height 16"
        shaderfit(f"{line} --out sets/{name}_disp_1k.png")
    assert shaderfit(f"{FIT} --map height=sets/sand_disp_1k.png").status == 0
    assert (saved()["status"], list(saved()["inputs"]["maps"])) == ("exact", ["color", "height"])
    rows = json.loads(shaderfit("fit sets --sets --shader ramp.frag --out all --json").out)
    assert [(Path(row["folder"]).name, row["status"]) for row in rows] == [
        ("rock_1k", "exact"),
        ("sand_1k", "exact"),
    ]
    assert "height_mse" in sf.load_fit("all/rock_1k").to_json()["errors"]


def test_a_corner_may_lie_left_of_the_picture(shaderfit):
    shaderfit(f"{FIT} --corners -2,0,32,0,32,16,-2,16 --no-search --loss mse")
    assert (saved()["target"], saved()["settings"]["corners"][0]) == ({"width": 34, "height": 16}, [-2, 0])


def test_ctrl_c_in_the_report_still_saves_and_prints(shaderfit, monkeypatch):
    monkeypatch.setattr(
        "shaderfit.workflow.result.undetermined", lambda *_: signal.raise_signal(signal.SIGINT)
    )
    done = shaderfit(FIT)
    assert (done.status, saved()["status"]) == (130, "exact") and "slope" in done.out


@pytest.mark.parametrize("source", ["out", "out/fitted.frag"])
def test_maps_of_a_fit_keep_its_proportions(shaderfit, source):
    shaderfit("fit ramp.png --shader ramp.frag --no-search --out out")
    assert shaderfit(f"export {source} --to maps --width 64 --out maps").status == 0
    assert sf.load_image("maps/color.png").shape[1:] == (32, 64)
