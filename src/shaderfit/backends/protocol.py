"""What every differentiable back end offers."""

from typing import Protocol

from ..edges.field import Field
from ..kernels.values import Values


class Backend(Protocol):
    """It binds values to a shader. The ``Field`` renders, finds edges, and takes losses and gradients."""

    @property
    def name(self) -> str:
        """As ``backend=`` has it."""

    def refusal(self, values: Values) -> str | None:
        """Why it cannot draw these values, if it cannot."""

    def bind(self, token: str, values: Values, size: tuple[int, int], spacing: float) -> Field:
        """The ``Programs`` of this token, for a picture of this width and height."""
