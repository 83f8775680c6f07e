"""Gradients at edges, and soft edges, for any shader on any back end. Private."""
