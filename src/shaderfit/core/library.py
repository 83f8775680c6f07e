"""Where the bundled shaders are."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]

# A wheel holds them inside the package; a checkout, and so an editable install, beside src/.
FOLDER = _PACKAGE / "shaders" if (_PACKAGE / "shaders").is_dir() else _PACKAGE.parents[1] / "shaders"


def names() -> list[str]:
    """The names of the bundled shaders, sorted."""
    return sorted(path.stem for path in FOLDER.glob("*.frag"))
