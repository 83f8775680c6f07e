"""The preview window, the notebook widget, and what shaders and fits look like in a notebook."""
