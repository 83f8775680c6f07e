"""The comments of exported code, which hold a user's words and must stay comments."""

from ..compiler.portable import Declaration
from ..core.params import Param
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
    shape += f", {job.size:g} m wide" if job.size else ""
    return f"{one_line(job.shader.name)}, exported by shaderfit{shape}."


def reading(sampler: Param) -> str:
    """How to set up a texture, where the host leaves that to its user."""
    return f"filter {'mipmap' if sampler.mipmap else sampler.filter}, wrap {sampler.wrap}"


def annotated(shader: Shader, uniform: Declaration, code: str, default: bool = False) -> list[str]:
    """A declaration with its description and its hints, as shaderfit reads them."""
    members = {name: shader.params[name] for name in uniform.params}
    if uniform.is_block:
        # It is a struct now, which has one comment. Each member's own is kept for the reader.
        notes = {name: f"{hints(param)}  {param.doc}".strip() for name, param in members.items()}
        above, shared = [f"// {one_line(f'{name}: {note}')}" for name, note in notes.items() if note], ""
    else:
        # The members of a struct share one comment, of which each has kept what applies to it.
        doc = one_line(members[uniform.params[0]].doc)
        above, shared = [f"/// {doc}"] * bool(doc), max(map(hints, members.values()), key=len)
    comment = one_line(f"= {uniform.value} {shared}" if default and uniform.value else shared)
    return [*above, f"{code}  // {comment}" if comment else code]
