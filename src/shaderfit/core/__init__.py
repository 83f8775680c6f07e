"""Errors, parameters and other basics, which import nothing else of the package."""
