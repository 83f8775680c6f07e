"""Render the sample targets in assets/ with OpenGL, each from the parameters in the JSON file of its name."""

import json
from pathlib import Path

import shaderfit as sf

ASSETS = Path(__file__).resolve().parents[1] / "assets"


def main() -> None:
    for name in ("box", "brick", "wall"):
        params = json.loads((ASSETS / f"{name}.json").read_text())
        sf.save_image(sf.load(name).render_gl(params, width=256, samples=4), ASSETS / f"{name}.png")
        print(f"wrote assets/{name}.png")


if __name__ == "__main__":
    main()
