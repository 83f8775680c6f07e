"""Composes a layered shader for a picture."""
