"""How much a shader may ask of the compiler. docs/glsl-support.md states the same numbers."""

SOURCE_CHARACTERS = 1_000_000
INCLUDE_DEPTH = 32
# Tokens that macro expansion may produce or copy, over the whole shader.
MACRO_TOKENS = 500_000
# Statements, expressions, macro arguments and calls inside one another.
NESTING = 1000
# Scalars in one array or struct.
COMPONENTS = 65_536
# Scalar operations left once calls are inlined, and the steps that inlining may take to find them.
OPERATIONS = 100_000
STEPS = 500_000
