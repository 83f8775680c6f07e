from ..workflow.display.animation import save_animation

__all__ = ["save_animation"]
