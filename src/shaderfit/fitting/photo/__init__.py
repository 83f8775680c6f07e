"""Fitting photographs: layout by edges, random detail by statistics, with lighting, placement and tiling."""
