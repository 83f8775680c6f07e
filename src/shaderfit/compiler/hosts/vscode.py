"""The directives of the Shader Toy extension for Visual Studio Code."""

import re
from dataclasses import replace

from ..tokens import Token, tokenize
from .host import Annotation, Annotations, Host, numbers_in, until


def _adapt(tokens: list[Token], lines: list[list[Token]], annotations: Annotations) -> list[Token]:
    """A uniform may be declared anywhere, even inside a function, so all go to the top."""
    declarations: list[Token] = []
    for directive, *rest in lines:
        if directive.text == "iUniform":
            declarations += _uniform(directive, rest, annotations)
        elif directive.text.startswith("iChannel"):
            _channel(
                [token.text.strip('"') for token in rest],
                annotations.setdefault(directive.text, Annotation()),
            )
        elif directive.text != "StrictCompatibility":
            raise directive.error(
                f"#{directive.text} of VS Code's Shader Toy needs its window, and is not supported"
            )
    return declarations + tokens


def _uniform(directive: Token, rest: list[Token], annotations: Annotations) -> list[Token]:
    if len(rest) < 2:
        raise directive.error("expected #iUniform type name = value in { low, high }")
    end = until(rest, 2, ("in", "step", ";"))
    annotation = annotations[rest[1].text] = Annotation(after=rest[1], value_end=rest[end - 1])
    if rest[0].text == "color3":
        annotation.options["color"], annotation.constructor = True, "color3"
    code = [replace(token, text="vec3") if token.text == "color3" else token for token in rest[:end]]
    if ends := numbers_in(rest[end : until(rest, end, ("step",))]):
        annotation.options.update(low=min(ends), high=max(ends))
        if end == 2:
            code += tokenize(f"= {code[0].text}({min(ends)})", directive)
    # The declaration ends where the line does, so that a comment there holds its hints.
    semicolon = replace(rest[-1], kind="symbol", text=";", offset=rest[-1].end - 1)
    return [*tokenize("uniform", directive), *code, semicolon]


def _channel(words: list[str], annotation: Annotation) -> None:
    setting, value = ["", "", *words][-2:]
    if setting == "WrapMode" and value == "Mirror":
        annotation.refusal = "is mirrored, which is not supported"
    elif setting == "WrapMode":
        annotation.options["wrap"] = "clamp" if value == "Clamp" else "repeat"
    elif setting == "MagFilter":
        annotation.options["filter"] = "nearest" if value == "Nearest" else "linear"
    elif setting == "MinFilter":
        annotation.options["mipmap"] = "MipMap" in value
    elif re.fullmatch(r"self|.*\.(glsl|frag|fs)", value):
        annotation.refusal = "holds another pass; multipass is not supported"


VSCODE = Host(
    name="VS Code's Shader Toy",
    implied={
        **{f"iChannel{index}": "sampler2D" for index in range(10)},
        "iDeltaTime": "float",
        "iMouseButton": "vec4",
    },
    clocks=("iTime", "iDeltaTime", "iMouseButton"),
    directives=r"iUniform|iChannel\d|iKeyboard|iFirstPersonControls|iVertex|iSound|StrictCompatibility",
    adapt=_adapt,
    initialisers=False,
)
