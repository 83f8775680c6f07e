"""Checks that a user runs on a shader: that it draws what GL does, and that its gradients are right."""
