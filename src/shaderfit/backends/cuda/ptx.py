"""Turns LLVM assembly into PTX, which the driver compiles for whichever GPU it has."""

from ..llvm import toolchain

# The first that adds doubles atomically.
OLDEST = 60
# The kernels use nothing newer, and a driver accepts PTX for any earlier GPU than its own.
_NEWEST = 75


def compile_ptx(text: str, capability: int) -> str:
    with toolchain.lock:
        llvm = toolchain.binding()
        llvm.initialize_all_targets()
        llvm.initialize_all_asmprinters()
        target = llvm.Target.from_triple("nvptx64-nvidia-cuda")
        machine = target.create_target_machine(f"sm_{min(capability, _NEWEST)}", opt=1, codemodel="default")
        return str(machine.emit_assembly(toolchain.parse(text, machine)))
