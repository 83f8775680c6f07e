"""What a person made in or beside a fit's folder is neither replaced unasked nor ignored."""

import json
import re
import shutil
from pathlib import Path

import pytest
from support import RAMP, save_ramp, tree

import shaderfit as sf
from harness import ROOT
from shaderfit.fitting.monitor import Monitor

FIT = "fit ramp.png --shader ramp.frag --no-search --out"
OUT = Path("o")


def append(path, text="// mine\n"):
    with open(path, "a") as file:
        file.write(text)


def set_default(slope):
    (OUT / "fitted.frag").write_text(
        re.sub(r"slope = [\d.]+", f"slope = {slope}", (OUT / "fitted.frag").read_text())
    )


def set_value(name, value, folder=OUT):
    data = json.loads((folder / "fit.json").read_text())
    data["params"][name] = value
    (folder / "fit.json").write_text(json.dumps(data))


@pytest.mark.parametrize("name", ["fitted.frag", "fit.json", "render.png", "compare.png"])
def test_an_edit_is_replaced_only_by_force_and_that_is_said_before_the_work(shaderfit, monkeypatch, name):
    done = shaderfit(f"{FIT} o")
    assert set(re.search(r"wrote (.*) in o", done.out)[1].split(", ")) == set(tree(OUT))
    append(OUT / name)
    before = tree(OUT)
    with monkeypatch.context() as patch:
        patch.setattr("shaderfit.workflow.running.run", lambda *_, **__: pytest.fail("the fit started"))
        done = shaderfit(f"{FIT} o")
    assert done.status == 1 and f"would replace {name} (edited since it was saved); " in done.err
    with pytest.raises(sf.ShaderfitError, match="force=True"):
        sf.fit("ramp.frag", "ramp.png", search=False).save(OUT)
    assert tree(OUT) == before
    assert shaderfit(f"{FIT} o --force").status == shaderfit(f"{FIT} o --seed 1").status == 0


@pytest.mark.parametrize(
    ("name", "edit", "refused"),
    [
        ("2/maps", lambda: None, None),
        ("2/maps", lambda: append(OUT / "fitted.frag"), "fitted.frag"),
        ("2/maps", lambda: set_value("slope", 0.3), "fit.json"),
        # Format 1 kept neither the shader's text nor a digest of its file, and this is another shader.
        ("1/plain", lambda: None, "fitted.frag"),
    ],
)
def test_an_older_fit_is_replaced_if_it_is_known_to_be_unchanged(shaderfit, name, edit, refused):
    shutil.copytree(ROOT / f"tests/data/format-{name}", OUT)
    edit()
    done = shaderfit(f"{FIT} o")
    assert f"would replace {refused} (" in done.err if refused else done.status == 0 and len(tree(OUT)) == 5


def test_resuming_carries_an_edit_on_and_so_needs_no_force(shaderfit):
    shaderfit(f"{FIT} o")
    append(OUT / "fitted.frag")
    set_value("slope", 0.3)
    assert shaderfit("fit --resume o").status == 0 and (OUT / "fitted.frag").read_text().endswith("// mine\n")


def test_a_folders_own_copy_can_be_fitted_into_it(shaderfit):
    shaderfit(f"{FIT} o")
    (copy,) = OUT.glob("target-*")
    assert shaderfit("fit --shader ramp.frag --out o", copy).status == 0 and len(tree(OUT)) == 5
    assert sf.load_fit(OUT).status == "exact"


@pytest.mark.parametrize("line", ["export o --to maps --out scan", "render o --out scan/color.png"])
def test_the_picture_that_was_fitted_is_never_replaced(shaderfit, line):
    before = save_ramp(Path("scan/color.png"), 0.8).read_bytes()
    shaderfit("fit scan/color.png --shader ramp.frag --no-search --crop 0,0,32,8 --out o")
    done = shaderfit(line + " --force" * line.startswith("export"))
    assert "would replace an image that was fitted" in done.err and tree(Path("scan")) == {
        "color.png": before
    }


def test_a_render_that_equals_the_fitted_picture_can_be_written_again(shaderfit):
    shaderfit("render ramp.frag --width 8 --samples 2 --out a.png")
    shaderfit("fit a.png --shader ramp.frag --fix slope,ink --out o")
    for _ in range(2):
        assert shaderfit("render o --width 8 --out b.png").status == 0
    assert Path("a.png").read_bytes() == Path("b.png").read_bytes()


def test_an_interrupted_fit_replaces_only_a_worse_one(shaderfit, monkeypatch):
    shaderfit(f"{FIT} o")
    shaderfit(f"{FIT} worse --fix slope=0.1 --fix ink=0,0,0 --loss mse")
    finished, report = tree(OUT), Monitor.report

    def interrupted(*arguments):
        report(*arguments)
        raise KeyboardInterrupt

    monkeypatch.setattr(Monitor, "report", interrupted)
    for flags in (f"{FIT} o", f"{FIT} o --force", "fit --resume o"):
        done = shaderfit(flags)
        assert (done.status, tree(OUT)) == (130, finished) and "the earlier fit stays" in done.err
    with pytest.raises(sf.ShaderfitError, match="this interrupted one does not improve on"):
        sf.fit("ramp.frag", "ramp.png").save(OUT)
    assert shaderfit(f"{FIT} worse").status == 130 and sf.load_fit("worse").stopped == "interrupt"

    # Of another picture, both are kept.
    save_ramp(Path("ramp.png"), 0.4)
    assert shaderfit(f"{FIT} o").status == 130 and tree(OUT) == finished
    assert sf.load_fit("o-interrupted").stopped == "interrupt"


@pytest.mark.parametrize(
    "edit", [lambda: set_default(0.25), lambda: (set_value("slope", 0.25), append(OUT / "fitted.frag"))]
)
def test_an_edited_value_holds_however_the_fit_is_named(shaderfit, edit):
    shaderfit(f"{FIT} o")
    edit()
    for words in ("o", "o/fit.json", "ramp.frag --params o", "o/fitted.frag --params o/fit.json"):
        assert shaderfit(f"export {words} --to glsl --out a.frag").status == 0
        assert sf.load("a.frag").params["slope"].default == 0.25, words
    assert sf.load_fit(OUT).params["slope"] == sf.load(OUT).params["slope"].default == 0.25
    assert sf.load("ramp.frag").render(OUT, 4).equal(sf.load("a.frag").render(width=4))


def test_values_that_were_edited_in_both_files_are_a_conflict(shaderfit):
    shaderfit(f"{FIT} o")
    set_default(0.25)
    set_value("ink", [0, 0, 1])
    for words in ("o", "ramp.frag --params o"):
        assert (
            "in fitted.frag, which now disagree on slope, ink" in shaderfit(f"render {words} --out a.png").err
        )
    set_default(0.5)
    set_value("slope", 0.5)
    (OUT / "fitted.frag").write_text(RAMP.replace("vec3(0.0)", "vec3(0, 0, 1)"))
    assert sf.load_fit(OUT).params == {"slope": 0.5, "ink": [0, 0, 1]}


def test_a_folder_that_is_named_like_a_bundled_shader_is_the_users_or_an_error(shaderfit):
    shaderfit(f"{FIT} brick")
    assert shaderfit("export brick --to glsl --out a.frag").status == 0
    assert list(sf.load("a.frag").params) == ["slope", "ink"] and "slope" in shaderfit("list brick").out
    assert "write ./brick for the folder" in shaderfit("fit ramp.png --shader brick --out o").err
    with pytest.raises(sf.ShaderfitError, match=r"both a bundled shader and a fit's folder.*brick\.frag"):
        sf.load("brick")
    for _ in range(2):
        shaderfit("fit ramp.png --shader gradient --no-search --loss mse --out gradient")
    assert shaderfit("fit ramp.png --shader gradient --no-search --loss mse --out gradient --json").out


@pytest.mark.parametrize("to", ["three", "html", "maps"])
def test_the_command_and_python_export_the_same_file(shaderfit, to):
    shaderfit(f"{FIT} o")
    size = {"width": 8} if to == "maps" else {}
    shaderfit(f"export o --to {to} --out a/wall" + " --width 8" * bool(size))
    sf.load_fit(OUT).export(to, "b/wall", **size)
    assert tree(Path("a")) == tree(Path("b")) != {}
