"""The ways to run a shader: in torch, as kernels for the CPU or for CUDA, and in OpenGL. Private."""
