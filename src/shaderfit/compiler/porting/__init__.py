"""Passes over the syntax tree, each of which rewrites something that some host lacks in terms that it has."""
