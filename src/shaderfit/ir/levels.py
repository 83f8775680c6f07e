"""How a value varies over the picture, which decides how often it must be computed."""

# Bits: a value that varies with the column and with the row is computed for each pixel.
UNIFORM, COLUMN, ROW, PIXEL = 0, 1, 2, 3

_UNIFORM_GROUPS = ("floats", "ints", "resolution", "placement", "view", "size ", "texels ", "uniform ")


def level_of(group: str) -> int:
    """That of an input group."""
    return {"x": COLUMN, "y": ROW}.get(group, UNIFORM if group.startswith(_UNIFORM_GROUPS) else PIXEL)


def at_points(level: int, *, grid: bool) -> int:
    """Points that are not a ``grid`` share no rows or columns."""
    return level if grid or level == UNIFORM else PIXEL
