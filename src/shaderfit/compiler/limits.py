"""How much a shader may ask of the compiler. docs/glsl-support.md states the same numbers."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

SOURCE_CHARACTERS = 1_000_000
INCLUDE_DEPTH = 32
# Tokens that macro expansion may produce or copy, over the whole shader.
MACRO_TOKENS = 500_000
# Statements, expressions, macro arguments and calls inside one another.
NESTING = 1000
# Scalars in one array or struct.
COMPONENTS = 65_536
# Tokens in main if every call were replaced by its function's body. This is known before any inlining.
INLINED_TOKENS = 3_000_000
# Scalar operations left once calls are inlined, and the steps that inlining may take to find them.
OPERATIONS = 200_000
STEPS = 1_500_000
# Loops inside one another, through calls too.
LOOP_DEPTH = 32
STRUCT_DEPTH = 32
OVERLOADS = 256
# Parameters in one uniform, which is a struct or an array of structs or samplers.
PARAMETERS = 4096

_stack_lock = threading.RLock()


@contextmanager
def deep_stack() -> Iterator[None]:
    """Give Python's recursion room for ``NESTING``. Calls from Python to Python use no machine stack."""
    with _stack_lock:
        earlier = sys.getrecursionlimit()
        sys.setrecursionlimit(earlier + 40 * NESTING)
        try:
            yield
        finally:
            sys.setrecursionlimit(earlier)
