"""What a lower layer offers its users but a higher one does. The package's ``__init__`` supplies each."""

from collections.abc import Callable
from typing import Any

# Behind ``Shader.export``. The formats draw and compile shaders, so they lie above them.
export: Callable[..., Any]
