from ..checks.display import parity_html
from ..shader.display import shader_html
from ..workflow.display.html import fit_html

__all__ = ["fit_html", "parity_html", "shader_html"]
