from ..pytorch import run


def accepts(inputs):
    return False


def why_not():
    return "it is not built"


def describe():
    return "not built"
