import json
import shutil
import warnings
from functools import partial

import pytest
import torch
from PIL import Image
from support import RAMP, save_ramp, tree

import shaderfit as sf
from harness import ROOT
from shaderfit.fitting.model.space import Space
from shaderfit.fitting.problem import Problem, Solution, starting_values
from shaderfit.workflow import running

FILES = {"fit.json", "fitted.frag", "render.png", "compare.png"}


def slopes(outcomes):
    return [round(json.loads((o.folder / "fit.json").read_text())["params"]["slope"], 1) for o in outcomes]


def reused(outcomes):
    return [outcome.reused for outcome in outcomes]


def test_each_image_gets_a_folder_with_the_result_of_a_single_fit(ramp, photos, tmp_path):
    outcomes = sf.fit_many(ramp, photos, tmp_path / "out")
    assert [outcome.folder.name for outcome in outcomes] == ["wall1", "wall2", "wall10"]
    assert slopes(outcomes) == [0.3, 0.6, 0.9]
    assert all({path.name for path in outcome.folder.glob("[!.t]*")} == FILES for outcome in outcomes)
    assert outcomes[1].params == sf.fit(ramp, photos / "wall2.png").params
    assert {outcome.status for outcome in outcomes} == {"exact"}


def test_colliding_names_get_folders_of_their_own_and_keep_them(ramp, tmp_path):
    names = ["b/wall.png", "b/wall.bmp", "c/WALL.png", "summary.csv.png"]
    paths = [save_ramp(tmp_path / name, 0.2 * (index + 1)) for index, name in enumerate(names)]
    first = sf.fit_many(ramp, paths, tmp_path / "out")
    assert [outcome.folder.name for outcome in first] == ["wall", "wall-2", "WALL-3", "summary.csv-2"]
    newcomer = save_ramp(tmp_path / "a/wall.png", 1.0)
    second = sf.fit_many(ramp, [newcomer, *paths[:0:-1]], tmp_path / "out")
    assert reused(second) == [False, True, True, True]
    assert slopes(second + first[:1]) == [1.0, 0.8, 0.6, 0.4, 0.2]


def test_one_bad_image_does_not_stop_the_rest(ramp, photos, tmp_path):
    (photos / "wall2.png").write_bytes((photos / "wall2.png").read_bytes()[:60])
    outcomes = sf.fit_many(ramp, [photos, tmp_path / "gone.png"], tmp_path / "out")
    assert [outcome.status for outcome in outcomes] == ["exact", "error", "exact", "error"]
    assert outcomes[1].error.startswith(f"{photos / 'wall2.png'} is damaged or cut short")
    assert outcomes[3].error == f"{tmp_path / 'gone.png'}: no such file"


def test_a_second_run_redoes_only_what_is_unfinished_or_changed(ramp, photos, tmp_path):
    out = tmp_path / "out"
    sf.fit_many(ramp, photos, out)
    (photos / "wall1.png").touch()
    assert reused(sf.fit_many(ramp, photos, out)) == [True, True, True]
    save_ramp(photos / "wall1.png", 0.5)
    (out / "wall10/render.png").unlink()
    outcomes = sf.fit_many(ramp, photos, out)
    assert (reused(outcomes), slopes(outcomes)) == ([False, True, False], [0.5, 0.6, 0.9])
    (out / "wall2/fit.json").write_text('{"format": 1, "par')
    assert reused(sf.fit_many(ramp, photos, out, force=True)) == [True, False, True]
    assert reused(sf.fit_many(ramp, photos.rename(tmp_path / "moved"), out)) == [True, True, True]


def test_other_settings_or_another_mask_redo_the_fit(ramp, photos, tmp_path):
    def is_reused(**options):
        return sf.fit_many(ramp, photos / "wall1.png", tmp_path / "out", **options)[0].reused

    mask = tmp_path / "mask.png"
    Image.new("L", (32, 16), 255).save(mask)
    assert [is_reused(), is_reused(seed=0), is_reused(redo=True), is_reused(seed=1)] == [
        False,
        True,
        False,
        False,
    ]
    assert [is_reused(mask=mask), is_reused(mask=mask)] == [False, True]
    Image.new("L", (32, 16), 128).save(mask)
    assert not is_reused(mask=mask)


def test_an_interrupted_fit_is_not_taken_for_finished(ramp, photos, tmp_path):
    def interrupt_the_second(_):
        if (tmp_path / "out/wall1/fit.json").exists():
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sf.fit_many(ramp, photos, tmp_path / "out", callback=interrupt_the_second)
    assert len((tmp_path / "out/summary.csv").read_text().splitlines()) == 2
    assert reused(sf.fit_many(ramp, photos, tmp_path / "out")) == [True, False, False]


@pytest.mark.parametrize("out", [".", "results"])
def test_results_masks_and_clutter_in_the_folder_are_not_fitted(ramp, tmp_path, out):
    image = save_ramp(tmp_path / "2024/mur d'été.PNG", 0.3)
    Image.new("L", (32, 16), 255).save(tmp_path / "mask.png")
    for name in ("notes.txt", "Thumbs.db", "._mur.png"):
        (tmp_path / name).write_text("x")
    for _ in range(2):
        outcomes = sf.fit_many(ramp, [tmp_path, image], tmp_path / out, mask=tmp_path / "mask.png")
        assert [(outcome.path, outcome.status) for outcome in outcomes] == [(image, "exact")]


def test_an_input_is_never_replaced(ramp, photos, tmp_path):
    (tmp_path / "out/render").mkdir(parents=True)
    image = shutil.copy(photos / "wall1.png", tmp_path / "out/render/render.png")
    with pytest.raises(sf.ShaderfitError, match="would replace the input"):
        sf.fit_many(ramp, [image], tmp_path / "out")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"algin": "shift"}, "fit has no option named 'algin'; did you mean 'align'?"),
        ({"fixed": ["slop"]}, "did you mean 'slope'?"),
        ({"loss": "l7"}, "loss"),
        ({"jobs": 0}, "jobs must be a whole number of at least 1, not 0"),
        ({"jobs": 2, "penalty": lambda _: 0}, "define functions at the top level of a module"),
        ({"executor": 4}, "executor must be a concurrent.futures executor"),
        ({"mask": "gone.png"}, "gone.png: no such file"),
    ],
)
def test_a_mistake_in_the_options_is_raised_once_before_any_fit(ramp, photos, tmp_path, options, words):
    with pytest.raises(sf.ShaderfitError) as caught:
        sf.fit_many(ramp, photos, tmp_path / "out", **options)
    assert words in str(caught.value)
    assert not (tmp_path / "out").exists()


def test_there_must_be_image_files(ramp, tmp_path):
    with pytest.raises(sf.ShaderfitError, match="holds no images"):
        sf.fit_many(ramp, tmp_path, tmp_path / "out")
    with pytest.raises(sf.ShaderfitError, match="each image must be a path, not Tensor"):
        sf.fit_many(ramp, [torch.zeros(3, 8, 8)], tmp_path / "out")


def test_running_out_of_memory_is_one_images_error(ramp, photos, tmp_path):
    outcomes = sf.fit_many(ramp, photos, tmp_path / "out", callback=lambda _: torch.empty(1 << 60))
    assert {outcome.error for outcome in outcomes} == {
        "not enough memory: use a smaller image, or fit fewer at once"
    }


def test_a_fit_by_hand_in_a_subfolder_is_reported_as_it_is_on_disk(ramp, photos, tmp_path):
    out = tmp_path / "out"
    sf.fit_many(ramp, photos, out)
    by_hand = sf.fit(ramp, photos / "wall10.png", fixed={"slope": 0.1, "ink": [0, 0, 0]})
    by_hand.save(out / "wall10")
    sf.fit(ramp, photos / "wall1.png").save(out / "wall2")
    outcomes = sf.fit_many(ramp, photos, out)
    assert (reused(outcomes), slopes(outcomes)) == ([True, False, True], [0.3, 0.6, 0.1])
    assert (outcomes[2].status, outcomes[2].mse, outcomes[2].params) == (
        "failed",
        by_hand.mse,
        by_hand.params,
    )


def test_a_picture_that_is_named_like_a_page_of_the_sheet_is_never_removed(ramp, photos, tmp_path):
    page = save_ramp(tmp_path / "out/contact-sheet-2.png", 0.5)
    for image in (page, photos / "wall1.png"):
        sf.fit_many(ramp, image, tmp_path / "out")
    assert page.exists()


def test_each_folder_is_a_whole_fit_that_goes_on(ramp, photos, tmp_path):
    Image.new("L", (32, 16), 200).save(tmp_path / "mask.png")
    (outcome,) = sf.fit_many(
        ramp, photos / "wall2.png", tmp_path / "out", mask=tmp_path / "mask.png", crop=(0, 0, 32, 8)
    )
    shutil.rmtree(photos)
    (tmp_path / "mask.png").unlink()
    fit = sf.load_fit(outcome.folder).refine()
    assert (
        fit.status == "exact"
        and fit.target.shape == (4, 8, 32)
        and fit.target[3].max() == pytest.approx(200 / 255)
    )


@pytest.mark.parametrize("name", ["wall2/fitted.frag", "summary.csv"])
def test_a_run_that_would_replace_an_edit_is_refused_before_any_fit(ramp, photos, tmp_path, name):
    sf.fit_many(ramp, photos, out := tmp_path / "out", search=False)
    with (out / name).open("a") as file:
        file.write("// mine\n")
    before = tree(out)
    with pytest.raises(sf.ShaderfitError, match=rf"{name.rpartition('/')[2]} \(edited"):
        sf.fit_many(ramp, photos, out, search=False, seed=1, callback=pytest.fail)
    assert tree(out) == before
    assert reused(sf.fit_many(ramp, photos, out, search=False, seed=1, force=True)) == [False] * 3


def test_a_run_of_the_release_is_replaced_in_its_folders_and_no_path_is_left_there(ramp, tmp_path):
    out = shutil.copytree(ROOT / "tests/data/format-2/run", tmp_path / "format-2/run")
    (outcome,) = sf.fit_many(ramp, save_ramp(tmp_path / "ramp.png", 0.5), out)
    assert (outcome.folder, slopes([outcome])) == (out / "ramp", [0.5])
    assert not any(b"ramp.png" in data for data in tree(outcome.folder).values())


def test_a_link_in_the_place_of_an_images_folder_is_passed_over(ramp, photos, tmp_path):
    for name in ("out", "elsewhere"):
        (tmp_path / name).mkdir()
    (tmp_path / "out/wall1").symlink_to("../elsewhere")
    assert sf.fit_many(ramp, photos / "wall1.png", tmp_path / "out")[0].folder.name == "wall1-2"
    assert not tree(tmp_path / "elsewhere")


def test_materials_composed_without_the_weights_are_warned_of_and_then_redone(photos, tmp_path, monkeypatch):
    ramp, answers = sf.Shader(RAMP), []

    def compose(target, options, *_):
        answers.append(target)
        space = Space(ramp)
        return Problem(target, space, options), Solution(ramp, starting_values(space), 0.0)

    monkeypatch.setattr(running, "fit_material", compose)
    run = partial(sf.fit_many, "material", photos / "wall1.png", tmp_path / "out")
    with monkeypatch.context() as offline:
        offline.setenv("SHADERFIT_WEIGHTS", str(tmp_path))
        for expected in (False, True):
            with pytest.warns(UserWarning, match="1 of the materials were composed without the network"):
                assert reused(run()) == [expected]
    with warnings.catch_warnings(action="error"):
        assert reused(run() + run()) == [False, True]
    monkeypatch.setenv("SHADERFIT_WEIGHTS", str(tmp_path))
    assert reused(run()) == [True] and len(answers) == 2
