"""The shader as its author wrote it, with the includes resolved and the values as its defaults."""

from ..compiler.rewriting import with_values
from .job import Job


def text(job: Job) -> str:
    return with_values(job.shader.engine.compiled, job.numbers)
