import csv
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from shaderfit.workflow.many import Outcome, summary


def table(tmp_path, *outcomes):
    summary.write(outcomes, tmp_path, ())
    assert (tmp_path / "summary.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    with (tmp_path / "summary.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_the_table_has_a_column_for_each_component(tmp_path):
    params = {"status": 2, "ink": [0.5, -0.25]}
    good = Outcome(Path("été, 1.png"), Path("out/été, 1"), "exact", None, "ramp", params, 1e-6)
    first, second = table(tmp_path, good, Outcome(Path("b.png"), Path("out/b"), "error", "b.png is empty"))
    assert first == {
        **{"image": "été, 1.png", "folder": "été, 1/", "status": "exact", "shader": "ramp", "mse": "1e-06"},
        **{"error": "", "params.status": "2", "params.ink[0]": "0.5", "params.ink[1]": "-0.25"},
    }
    assert [value for value in second.values() if value] == ["b.png", "error", "b.png is empty"]


@pytest.mark.parametrize(
    "name", ["=1+1.png", "+a.png", "-2.png", "@a.png", "\t=1.png", "0012", "1-2", "MARCH1"]
)
def test_names_stay_text_in_a_spreadsheet(tmp_path, name):
    good, bad = table(
        tmp_path,
        Outcome(Path(name), Path(name), "exact", None, "=shader", {}, 0.0),
        Outcome(Path(name), Path(name), "error", f"{name} is empty"),
    )
    assert (good["image"], good["shader"]) == (f"./{name}", "'=shader")
    assert Path(good["folder"]) == Path(name)
    assert all(cell[0].isalpha() or cell[0] in ".'" for cell in (good["folder"], bad["error"]))


def test_the_sheet_shows_every_fit_and_drops_pages_that_it_no_longer_needs(tmp_path):
    outcomes = []
    for index in range(61):
        (folder := tmp_path / str(index)).mkdir()
        Image.new("RGB", (30, 10), (index, 200, 0)).save(folder / "compare.png")
        outcomes.append(Outcome(Path(f"é\n\udcff{'x' * index}.png"), folder, "exact", None, "ramp", {}, 0.0))
    summary.write(outcomes, tmp_path, ())
    shown = []
    for name in ("contact-sheet.png", "contact-sheet-2.png"):
        pixels = np.asarray(Image.open(tmp_path / name))
        shown.append(np.unique(pixels[(pixels[..., 1] == 200) & (pixels[..., 2] == 0), 0]).tolist())
    assert shown == [list(range(60)), [60]]
    summary.write(outcomes[:2], tmp_path, ())
    assert [path.name for path in tmp_path.glob("*.png")] == ["contact-sheet.png"]
