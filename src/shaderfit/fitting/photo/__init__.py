"""Fitting photographs: layout by edges, random detail by statistics."""
