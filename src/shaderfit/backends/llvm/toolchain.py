"""LLVM itself, through llvmlite."""

import os
import threading
from functools import cache
from typing import Any

# Held while LLVM works, and across a fork, so that no child starts with it half-way through a job.
lock = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release)


@cache
def binding() -> Any:
    from llvmlite import binding

    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    return binding


def version() -> str:
    return ".".join(map(str, binding().llvm_version_info))


def parse(text: str, machine: Any) -> Any:
    """The module, ready for the target machine's code generator."""
    llvm = binding()
    # A context of its own, so that its types and constants are freed with it.
    module = llvm.parse_assembly(text, llvm.create_context())
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    module.verify()
    # The graph has already been shared, folded and hoisted; only the variables are left to promote.
    passes = llvm.create_new_module_pass_manager()
    passes.add_sroa_pass()
    passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))
    return module
