"""Turns LLVM assembly into machine code in this process. Nothing is written to disk."""

import ctypes
import hashlib
from functools import cache
from typing import Any, NamedTuple
from weakref import ref

from ..llvm.toolchain import binding, lock, parse

_Entry = ctypes.CFUNCTYPE(None, ctypes.c_void_p)
# Makes the memory manager reserve a writable page. The linker puts its table of the C library's functions
# there, without having asked for room.
_WRITABLE = "@writable = global i64 1"
# In a module of more lines than this, these passes take a sixth of the time and make nothing quicker.
_LONG = 5000
_IDLE_PASSES = "cgp", "copyprop", "lsr", "machine-cse", "machine-licm", "machine-sink", "ssc"


class Processor(NamedTuple):
    triple: str
    name: str
    features: str

    @property
    def lanes(self) -> int:
        """How many float32 values a vector register holds."""
        features = self.features.split(",")
        return 16 if "+avx512f" in features else 8 if "+avx" in features else 4

    @property
    def has_near_constants(self) -> bool:
        """Whether code can address its constants relative to itself. Otherwise each takes a register."""
        return self.triple.startswith("x86_64") and "linux" in self.triple


@cache
def host() -> Processor:
    llvm = binding()
    llvm.check_jit_execution()
    try:
        features = llvm.get_host_cpu_features().flatten()
    except RuntimeError:
        features = ""
    return Processor(llvm.get_process_triple(), llvm.get_host_cpu_name(), features)


def prepare(text: str, processor: Processor) -> tuple[Any, Any]:
    """The module, ready for code generation, and its target machine."""
    llvm = binding()
    target = llvm.Target.from_triple(processor.triple)
    model = {"reloc": "pic", "codemodel": "small"} if processor.has_near_constants else {}
    machine = target.create_target_machine(processor.name, processor.features, opt=1, jit=True, **model)
    return parse(text, machine), machine


def _switch_passes(*, off: bool, long: bool) -> None:
    """The switches are the whole process's."""
    # LLVM's scheduler would pull interleaved chains apart again.
    binding().set_option("shaderfit", f"-enable-misched={int(not off)}")
    for name in _IDLE_PASSES if long else ():
        binding().set_option("shaderfit", f"-disable-{name}={int(off)}")


class Code:
    """A compiled ``kernel``, which lives as long as this does."""

    def __init__(self, text: str) -> None:
        module, machine = prepare(f"{_WRITABLE}\n{text}", host())
        # llvmlite's own memory manager keeps the code and its constants in one block, so that they are near.
        engine = binding().create_mcjit_compiler(module, machine, host().has_near_constants or None)
        _switch_passes(off=True, long=text.count("\n") > _LONG)
        try:
            engine.finalize_object()
        finally:
            _switch_passes(off=False, long=True)
        self.resources = engine, module
        self.address = self.address_of("kernel")
        self._entry = _Entry(self.address)
        self.linked: list[Code | None] = []  # Whose functions it calls.

    def address_of(self, function: str) -> int:
        with lock:
            return int(self.resources[0].get_function_address(function))

    def call(self, arguments: int) -> None:
        self._entry(arguments)


# Unused code is freed at the next build, not by a finalizer, in which Python would swallow Ctrl-C.
_compiled: dict[bytes, tuple[ref[Code], Any, Any]] = {}


def build(text: str) -> Code:
    """Compile ``text``, unless the same is still in use."""
    key = hashlib.sha256(text.encode()).digest()
    with lock:
        code = _compiled[key][0]() if key in _compiled else None
        for unused in [key for key, (alive, _, _) in _compiled.items() if alive() is None]:
            # The engine must go before the module's context.
            _, engine, _module = _compiled.pop(unused)
            engine.close()
        if code is None:
            code = Code(text)
            _compiled[key] = ref(code), *code.resources
        return code


@cache
def why_not() -> str | None:
    """The reason that native code cannot run here, if there is one."""
    try:
        build("define void @kernel(ptr %arguments) { ret void }").call(0)
    except (ImportError, OSError, RuntimeError, AttributeError) as error:
        return f"llvmlite cannot run code here ({str(error).strip().splitlines()[0]})"
    return None
