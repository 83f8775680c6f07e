"""Minimisers. They know nothing of shaders or pictures: each takes a cost and a ``Domain``."""
