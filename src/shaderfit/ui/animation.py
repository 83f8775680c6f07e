from ..fitting.display.animation import save_animation

__all__ = ["save_animation"]
