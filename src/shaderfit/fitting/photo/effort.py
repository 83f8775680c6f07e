"""How much each step of a fit to a photograph tries."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Effort:
    """The width of a beam search, step by step. Time grows in proportion, and wrong layouts become rarer.

    Attributes:
        thorough: Whether to take the steps that only a final answer needs.
        starts: Quasi-random points, from the best of which the counts are scanned.
        rivals: Further peaks along each count that are followed up.
        completed: Leaders whose linked axes and switches are scanned.
        harmonics: Multiples and fractions of the best counts that get the same.
        placed: Candidates that are slid over the picture.
        refined: Those of them that are fitted to finer edges.
        iterations: Of the descent on the statistics.
    """

    thorough: bool
    starts: int
    rivals: int
    completed: int
    harmonics: int
    placed: int
    refined: int
    iterations: int


THOROUGH = Effort(True, starts=64, rivals=2, completed=4, harmonics=4, placed=6, refined=4, iterations=6)
# Enough to rank a shader among the others.
BRIEF = Effort(False, starts=24, rivals=1, completed=2, harmonics=1, placed=2, refined=1, iterations=2)
