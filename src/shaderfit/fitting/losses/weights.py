"""Where the weights of the perceptual loss come from."""

import hashlib
import os
from pathlib import Path

from torch import Tensor

from ...core.errors import ShaderfitError

REPOSITORY = "timm/resnet18.a1_in1k"
FILE = "model.safetensors"
SHA256 = "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612"
FOLDER_VARIABLE = "SHADERFIT_WEIGHTS"

_REMEDY = f"put {FILE} from https://huggingface.co/{REPOSITORY} in a folder, and set {FOLDER_VARIABLE} to it"


class NoWeightsError(ShaderfitError):
    """The network's weights can be neither found nor downloaded."""


def locate() -> Path:
    """The file in the folder that the user named, or else in the hub's cache, downloaded on first use."""
    if folder := os.environ.get(FOLDER_VARIABLE):
        path = Path(folder).expanduser() / FILE
        if not path.is_file():
            raise NoWeightsError(f"{FOLDER_VARIABLE} is {folder}, which has no {FILE}; {_REMEDY}")
        return path
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    # The hash says whether a cached file is right, so the hub need not be asked.
    if isinstance(cached := try_to_load_from_cache(REPOSITORY, FILE), str):
        return Path(cached)
    try:
        return Path(hf_hub_download(REPOSITORY, FILE))
    except Exception as error:  # The hub's client passes on the errors of its HTTP library, which varies.
        cause = type(error).__name__
        raise NoWeightsError(f"the network's weights could not be downloaded ({cause}); {_REMEDY}") from error


def read(path: Path) -> dict[str, Tensor]:
    """The tensors in the file, once its hash is known to be right."""
    from safetensors.torch import load

    data = path.read_bytes()
    if hashlib.sha256(data).hexdigest() != SHA256:
        raise NoWeightsError(
            f"{path} is damaged or another model (its SHA-256 differs); delete it, or {_REMEDY}"
        )
    return load(data)
