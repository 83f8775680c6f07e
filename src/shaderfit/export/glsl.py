"""The shader as its author wrote it, with the includes resolved and the values as its defaults."""

from ..compiler import portable
from .job import Job


def text(job: Job) -> str:
    return portable.with_values(job.shader.engine.compiled, job.numbers)
