"""The unknowns of a fit (parameters, placement and lighting), and the pictures that they give."""
