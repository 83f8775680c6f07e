"""The comments of exported code, which hold a user's words and must stay comments."""

from ..compiler.portable import Declaration
from ..shader import Shader
from ..shader.controls import hints
from .job import Job


def one_line(text: str) -> str:
    """A backslash at the end of a comment, or the trigraph for one, makes the next line part of it."""
    words = "".join(character if character.isprintable() else " " for character in text).split()
    return " ".join(words).replace("??/", "?? /").rstrip("\\ ")


def heading(job: Job) -> str:
    aspect = job.aspect
    shape = f", for a picture {aspect:.4g} times as wide as it is high" if aspect not in (None, 1) else ""
    return f"{one_line(job.shader.name)}, exported by shaderfit{shape}."


def annotated(shader: Shader, uniform: Declaration, code: str, default: bool = False) -> list[str]:
    """A declaration with its description and its hints, as shaderfit reads them."""
    members = [shader.params[name] for name in uniform.params]
    # The members of a struct share one comment, of which each has kept what applies to it.
    words = [f"= {uniform.value}" if default and uniform.value else "", max(map(hints, members), key=len)]
    doc, comment = one_line(members[0].doc), one_line(" ".join(words))
    return [f"/// {doc}"] * bool(doc) + [f"{code}  // {comment}" if comment else code]
