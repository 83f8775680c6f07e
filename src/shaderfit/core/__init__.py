"""Errors, parameters and other basics, which import nothing else of the package."""

from .moved import forward_old_modules

forward_old_modules()
