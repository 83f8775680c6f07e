"""Compose a material for a photograph, or for every photograph or set of maps in a folder."""

import argparse

from . import fit
from .fit import run

__all__ = ["add_arguments", "run"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    fit.add_arguments(parser, composing=True)
