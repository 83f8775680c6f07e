"""Where the bundled shaders are."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]

# A wheel holds them inside the package; a checkout, and so an editable install, beside src/.
FOLDER = _PACKAGE / "shaders" if (_PACKAGE / "shaders").is_dir() else _PACKAGE.parents[1] / "shaders"
# In the place of a shader's name, this word has one composed for the target.
MATERIAL = "material"


def names() -> list[str]:
    """The names of the bundled shaders, sorted."""
    return sorted(path.stem for path in FOLDER.glob("*.frag"))


def path(name: str) -> Path:
    return FOLDER / f"{name}.frag"
