"""The former place of `shader.controls`."""

from ..shader.controls import *  # noqa: F403
