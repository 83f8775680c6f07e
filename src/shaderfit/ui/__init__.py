"""The preview window and the notebook widget."""
