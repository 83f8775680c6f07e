"""A shader as a lit material with live parameters, in each engine's own language."""
