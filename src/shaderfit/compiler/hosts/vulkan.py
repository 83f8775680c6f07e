"""Vulkan's separate textures and samplers. A texture's own hints say how it is read."""

from dataclasses import replace

from ..tokens import Token, tokenize
from .host import Annotations, Host, until


def _adapt(tokens: list[Token], lines: list[list[Token]], annotations: Annotations) -> list[Token]:
    """A ``texture2D`` becomes a ``sampler2D``, and a ``sampler`` an integer that nothing reads."""
    code: list[Token] = []
    index = 0
    while index < len(tokens):
        token, following = tokens[index], tokens[index + 1 : index + 4]
        words = [after.text for after in following]
        declares = bool(following) and following[0].kind == "name"
        index += 1
        if token.text == "uniform" and words[:1] == ["sampler"] and words[2:] == [";"]:
            code += [*tokenize("const int", token), following[1], *tokenize("= 0", token)]
            index += 2
        elif declares and token.text in ("texture2D", "sampler"):
            code.append(replace(token, text="int" if token.text == "sampler" else "sampler2D"))
        elif token.text == "sampler2D" and words[:1] == ["("]:
            code += tokens[index + 1 : until(tokens, index + 1, (",", ")"))]
            index = until(tokens, index + 1, (")",)) + 1
        else:
            code.append(token)
    return code


VULKAN = Host(name="Vulkan", adapt=_adapt, initialisers=False)
