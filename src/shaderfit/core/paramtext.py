"""Parameter values as people type them."""

import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from PIL import ImageColor

from .errors import ShaderfitError, suggestion
from .params import Param

_HEX = re.compile(r"#([0-9a-f]{3,4}|[0-9a-f]{6}|[0-9a-f]{8})", re.IGNORECASE)
_CONSTRUCTOR = re.compile(r"\b[biu]?(?:vec[234]|mat[234](?:x[234])?)\s*\(")
_WORDS = {"true": 1, "yes": 1, "on": 1, "false": 0, "no": 0, "off": 0}


def lookup(name: str, params: Mapping[str, Param]) -> Param:
    """The parameter of this name, or an error that suggests the nearest."""
    if name not in params:
        known = f"; the shader has {', '.join(params) or 'none'}"
        if all(param.fixed or param.kind == "sampler" for param in params.values()):
            known += '. The numbers in its code become parameters with expose="all" (--expose all)'
        raise ShaderfitError(f"no parameter named '{name}'{suggestion(name, params) or known}")
    return params[name]


def parse_assignment(text: str, params: Mapping[str, Param]) -> tuple[str, Any]:
    """Split ``NAME=VALUE`` into the name and its parsed value."""
    name, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise ShaderfitError(f"expected NAME=VALUE, not '{text}'")
    param = lookup(name, params)
    if "=" in value and param.kind != "sampler":
        raise ShaderfitError(f"'{text}' sets more than one parameter; repeat the flag for each")
    return name, parse_value(name, value, param)


def parse_value(name: str, text: str, param: Param) -> Any:
    """Turn text such as ``4``, ``true``, ``0.7,0.3,0.2``, ``vec2(1.0)`` or ``#b5533c`` into a value.

    An integer with ``choices`` also takes one of their names. Returns a number, a bool, nested lists of the
    parameter's shape, or a Path for a sampler.
    """
    text = text.strip().strip("'\"")
    if not text:
        raise ShaderfitError(f"'{name}' has no value")
    if param.kind == "sampler":
        return Path(text)
    if param.choices:
        return _choice(name, text, param)
    holds_color = param.kind == "float" and param.shape in ((3,), (4,))
    is_css = text.lower() in ImageColor.colormap or text.lower().startswith(("#", "rgb(", "hsl("))
    if is_css:
        if not holds_color:
            raise ShaderfitError(f"'{name}' is not a colour, so it cannot be {text}")
        numbers = _css_color(name, text)
    else:
        words = re.findall(r"[^\s,;()\[\]{}]+", _CONSTRUCTOR.sub("(", text))
        numbers = [_number(name, word, param) for word in words]
        if len(numbers) == 1 and len(param.shape) == 1 and _CONSTRUCTOR.match(text):
            numbers *= param.size
        if param.color and all(word.isdecimal() for word in words) and _looks_8_bit(numbers, param):
            code = "".join(f"{int(number):02x}" for number in numbers)
            raise ShaderfitError(
                f"'{name}' is {text}, but colours run from 0 to 1; for 0 to 255, type #{code}"
            )
    if holds_color and (param.color or is_css):
        if len(numbers) == 3 and param.size == 4:
            numbers.append(1.0)
        elif numbers[3:] == [1.0] and param.size == 3:
            numbers.pop()
    if len(numbers) != param.size:
        has_decimal_comma = len(numbers) > param.size and "." not in text and re.search(r"\d,\d", text)
        comma = "; write decimals with a point" if has_decimal_comma else ""
        count = "one number" if param.size == 1 else f"{param.size} numbers"
        raise ShaderfitError(f"'{name}' takes {count}, but '{text}' has {len(numbers)}{comma}")
    return _nest(numbers, param.shape)


def format_value(value: Any) -> str:
    """A value as `parse_value` reads it, to six digits."""
    if isinstance(value, list | tuple):
        return ",".join(map(format_value, value))
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def _choice(name: str, text: str, param: Param) -> int:
    names = [choice.casefold() for choice in param.choices]
    if text.casefold() in names:
        return names.index(text.casefold())
    try:
        return int(_number(name, text, param))
    except ShaderfitError:
        known = f"one of {', '.join(param.choices)} (or 0 to {len(names) - 1})"
        raise ShaderfitError(f"'{name}' must be {known}, not '{text}'") from None


def _looks_8_bit(numbers: list[Any], param: Param) -> bool:
    return len(numbers) in (3, 4) and (param.high or 1) < max(numbers) <= 255


def _css_color(name: str, text: str) -> list[Any]:
    try:
        return [level / 255 for level in ImageColor.getrgb(text)]
    except ValueError:
        raise ShaderfitError(f"'{name}' is '{text}', which is not a colour like #b5533c") from None


def _number(name: str, word: str, param: Param) -> Any:
    # Word processors type a true minus sign, and GLSL allows the suffixes f and u.
    plain = re.sub(r"(?<=[\d.])[fu]$", "", word.lower().replace("−", "-"))
    if param.kind == "bool":
        if plain not in _WORDS and plain not in ("0", "1"):
            raise ShaderfitError(f"'{name}' must be true or false, not '{word}'")
        return bool(int(_WORDS.get(plain, plain)))
    try:
        number = float(plain)
    except ValueError:
        hint = "; start a colour code with #" if param.color and _HEX.fullmatch(f"#{word}") else ""
        raise ShaderfitError(f"'{name}' takes numbers, not '{word}'{hint}") from None
    if not math.isfinite(number):
        raise ShaderfitError(f"'{name}' must be finite, not {word}: NaN and infinity are not allowed")
    if param.kind == "float":
        return number
    if not number.is_integer():
        raise ShaderfitError(f"'{name}' takes whole numbers, not {word}")
    return int(number)


def _nest(numbers: list[Any], shape: tuple[int, ...]) -> Any:
    if not shape:
        return numbers[0]
    step = len(numbers) // shape[0]
    return [_nest(numbers[start : start + step], shape[1:]) for start in range(0, len(numbers), step)]
