"""GLSL's builtin functions on torch tensors."""
