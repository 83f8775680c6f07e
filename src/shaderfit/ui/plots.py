from ..workflow.display.plots import plot_landscape, plot_loss

__all__ = ["plot_landscape", "plot_loss"]
