"""The three ways to run a shader: torch, native kernels and OpenGL. Private."""
