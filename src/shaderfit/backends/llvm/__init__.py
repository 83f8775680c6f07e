"""What the native and CUDA back ends share: the kernels, their lowering, and the emitter of LLVM assembly."""
