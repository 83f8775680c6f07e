"""A fit's folder holds only what the fit used, and one from someone else reaches nothing outside itself."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image, ImageCms
from support import RAMP, save_ramp, tree

import shaderfit as sf
from harness import ROOT
from shaderfit.cli import main

PAPER = RAMP.replace("out vec4", "uniform sampler2D paper;\nout float height;\nout vec4").replace(
    "{ fragColor = ", "{ height = slope * uv.y; fragColor = texture(paper, uv) * "
)
SECRET = (0, 255, 0)
BOX = np.s_[8:24, 12:44]
MARKS = {
    "crop": {"crop": (12, 8, 32, 16)},
    "corners": {"corners": [(13, 9), (43, 8), (44, 24), (12, 23)]},
    "mask": {"mask": "mask.png"},
    "alpha": {},
}


@pytest.fixture(scope="module")
def paper():
    return sf.Shader(PAPER, name="paper")


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def private(name, pixels):
    """A picture with a name and a position in its EXIF, and the name in a colour profile too."""
    exif = Image.Exif()
    exif[0x013B], exif.get_ifd(0x8825)[2] = "private", (1.0, 2.0, 3.0)
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes() + b"private"
    Image.fromarray(pixels).save(name, exif=exif, icc_profile=profile)
    return Path(name).absolute()


def scene(inside, alpha=False):
    pixels = np.full((32, 56, 4), (*SECRET, 0), np.uint8)
    pixels[BOX] = 255
    pixels[BOX][..., :3] = inside
    return pixels if alpha else pixels[..., :3]


def assert_clean(folder):
    for name, data in tree(folder).items():
        assert b"private" not in data and str(Path.cwd()).encode() not in data, name
        if name.endswith((".png", ".jpg")):
            with Image.open(folder / name) as image:
                near = np.abs(np.asarray(image.convert("RGB"), int) - SECRET).max(-1) < 40
                assert not image.info and not image.getexif() and not near.any(), name


@pytest.mark.parametrize("mark", MARKS)
def test_a_folder_holds_no_metadata_no_path_and_no_unused_pixel(paper, tmp_path, mark):
    ramp = np.asarray(Image.open(save_ramp(Path("ramp.png"), 0.8)))
    maps = {
        "color": private("private.png", scene(ramp, mark == "alpha")),
        "height": private("height.png", scene(np.linspace(198, 6, 16)[:, None, None])),
    }
    # A mask that was cut from the photograph still has it under its transparent part.
    private("mask.png", scene(255, alpha=True))
    white = private("private.jpg", np.full((4, 4, 3), 255, np.uint8))
    fit = sf.fit(paper, maps, fixed={"paper": white}, search=False, loss="mse", **MARKS[mark])
    fit.save("out")
    assert_clean(tmp_path / "out")
    again = sf.load_fit("out")
    assert torch.equal(again.target, fit.target) and torch.equal(again.image, fit.image)
    assert again.to_json() == fit.to_json()
    again.save("again")
    assert tree(tmp_path / "again") == tree(tmp_path / "out")


def test_saving_an_older_fit_again_cleans_it(tmp_path):
    folder = shutil.copytree(ROOT / "tests/data/format-2/placed", tmp_path / "old")
    assert sum(b"private" in data for data in tree(folder).values()) == 3
    (old := sf.load_fit(folder)).save(folder)
    assert_clean(folder)
    assert torch.equal(sf.load_fit(folder).target, old.target)


def test_a_saved_crop_goes_on_in_the_whole_pictures_pixels_and_what_it_lacks_is_masked():
    photo = private("a.png", scene(np.asarray(Image.open(save_ramp(Path("ramp.png"), 0.8)))))
    sf.fit(sf.Shader(RAMP), photo, search=False, **MARKS["crop"]).save("out")
    fit = sf.load_fit("out")
    assert torch.equal(fit.refine(crop=(12, 10, 32, 4)).target, fit.target[:, 2:6])
    wider = fit.refine(crop=(12, 0, 32, 32))
    assert wider.params["slope"] == pytest.approx(0.8, abs=0.01) and "give the target again" in str(wider)
    assert wider.target[3, :, 0].tolist() == [0] * 8 + [1] * 16 + [0] * 8
    with pytest.raises(sf.ShaderfitError, match="give the target again"):
        fit.refine(crop=(0, 0, 8, 8))
    assert fit.refine(crop=(0, 0, 8, 8), target=photo).target[1].min() == 1


@pytest.mark.parametrize("dtype", [np.uint16, np.float32])
def test_a_deep_picture_and_one_that_lay_on_its_side_are_kept_exactly(dtype):
    grey = (np.random.default_rng(0).random((6, 9)) * 60000).astype(dtype)
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(grey).save("a.tif", exif=exif)
    sf.fit(sf.Shader(RAMP), "a.tif", fixed=["slope", "ink"], loss="mse").save("out")
    assert torch.equal(sf.load_fit("out").target, sf.load_image("a.tif"))


def edit_record(**changes):
    data = json.loads(Path("out/fit.json").read_text())
    for name, change in changes.items():
        data[name] = data[name] | change
    Path("out/fit.json").write_text(json.dumps(data))


def link(pattern, outside):
    (path,) = Path("out").glob(pattern)
    shutil.move(path, outside)
    path.symlink_to(Path("..", outside))


def include(name):
    Path("out/fitted.frag").write_text(f'{PAPER}#include "{name}"\n')


TRICKS = {
    "a sampler": lambda: edit_record(params={"paper": "../secret.png"}),
    "a sampler by its whole path": lambda: edit_record(params={"paper": str(Path("secret.png").absolute())}),
    "an include": lambda: include("../secret.txt"),
    "an include of an include": lambda: (
        include("a.glsl"),
        Path("out/a.glsl").write_text('#include "../secret.txt"'),
    ),
    "an include that is a link": lambda: (include("a.glsl"), Path("out/a.glsl").symlink_to("../secret.txt")),
    "an include in fit.json": lambda: edit_record(shader={"source": f'#include "{Path.cwd()}/secret.txt"'}),
    "a link for the shader": lambda: link("fitted.frag", "secret.frag"),
    "a link for the record": lambda: link("fit.json", "secret.json"),
    "a link for an image": lambda: link("sampler-*", "secret-2.png"),
}


@pytest.fixture(scope="module")
def theirs(paper):
    white = torch.ones(3, 2, 2)
    return sf.fit(paper, paper.render({"paper": white}, 8), fixed={"paper": white}, search=False)


@pytest.mark.parametrize("trick", TRICKS)
def test_someone_elses_fit_reads_nothing_outside_its_folder(theirs, trick, capsys):
    theirs.save("out")
    Path("secret.txt").write_text("hunter2")
    Image.new("RGB", (2, 2), SECRET).save("secret.png")
    TRICKS[trick]()
    with pytest.raises(sf.ShaderfitError, match="leads out of"):
        sf.load_fit("out")
    lines = ["export out --to html --out a.html", "render out/fit.json --out a.png", "fit --resume out"]
    for line in lines + ["render out/fitted.frag --out a.png"] * ("include" in trick and "json" not in trick):
        assert main(line.split()) == 1
        assert "leads out of" in (said := capsys.readouterr().err) and "hunter2" not in said


def test_a_fits_shader_alone_takes_no_outside_image_from_the_record_beside_it(theirs):
    theirs.save("out")
    Image.new("RGB", (2, 2), SECRET).save("secret.png")
    edit_record(params={"paper": "secret.png"})
    with pytest.warns(UserWarning, match="no image was given"):
        sf.load("out/fitted.frag").render(width=2)
    sf.load("out/fitted.frag").export("maps", "maps", width=2)
    assert sf.load_image("maps/color.png")[1].max() == 0


@pytest.mark.parametrize("outside", ["notes.txt", "nothing.txt"])
def test_someone_elses_fit_writes_nothing_outside_its_folder(theirs, outside, capsys):
    theirs.save("out")
    Path("notes.txt").write_text("mine")
    Path("out/render.png").unlink()
    Path("out/render.png").symlink_to(f"../{outside}")
    assert main(["fit", "--resume", "out"]) == 1 and "render.png (a link)" in capsys.readouterr().err
    assert main(["fit", "--resume", "out", "--force"]) == 0
    assert (
        sorted(map(str, Path().iterdir())) == ["notes.txt", "out"] and Path("notes.txt").read_text() == "mine"
    )
