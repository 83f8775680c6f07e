"""What a fit looks like in a notebook: its HTML, its plots and its animation."""
