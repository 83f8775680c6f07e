"""Where a network's weights come from. No message holds a path, since it may become a note in fit.json."""

import os
import posixpath
import sys
import time
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from torch import Tensor

from ...core.errors import ShaderfitError
from ...io.files import digest

FOLDER_VARIABLE = "SHADERFIT_WEIGHTS"
# How long the Hub may take to answer, and how long it is then left alone if it did not.
_ANSWER_SECONDS, _RETRY_SECONDS = 10.0, 300.0


class NoWeightsError(ShaderfitError):
    """The network's weights can be neither found nor downloaded."""


@dataclass(eq=False)
class Weights:
    """A file at one revision of a repository on the Hugging Face Hub.

    ``subfolder`` is where it lies within a folder that the user names.
    """

    repository: str
    revision: str
    sha256: str
    file: str = "model.safetensors"
    subfolder: str = ""
    _failure: tuple[float, str] | None = None

    def locate(self) -> Path:
        """The file in the folder that the user named, or else in the Hub's cache, downloaded on first use."""
        if folder := os.environ.get(FOLDER_VARIABLE):
            path = Path(folder).expanduser() / self._name
            if not path.is_file():
                raise self._error(f"the folder that {FOLDER_VARIABLE} names has no {self._name}")
            return path
        import huggingface_hub as hub

        name = self.repository, self.file
        if isinstance(cached := hub.try_to_load_from_cache(*name, revision=self.revision), str):
            return Path(cached)
        if self._failure is None or time.monotonic() > self._failure[0]:
            try:
                # This asks once. With no network, the download itself would retry for 24 seconds.
                url = hub.hf_hub_url(*name, revision=self.revision)
                size = hub.get_hf_file_metadata(url, timeout=_ANSWER_SECONDS).size or 0
                # The Hub's own bar shows only on a terminal.
                what = "the weights" if self.file.endswith(".safetensors") else self.file
                print(f"downloading {what} of {self.repository} ({size / 1e6:.0f} MB)", file=sys.stderr)
                return Path(hub.hf_hub_download(*name, revision=self.revision))
            except Exception as error:  # The client passes on the errors of its HTTP library, which varies.
                self._failure = time.monotonic() + _RETRY_SECONDS, type(error).__name__
        raise self._error(f"the network's weights could not be downloaded ({self._failure[1]})")

    def checked(self, path: Path) -> Path:
        """The path, once the file's hash is known to be right."""
        if digest(path) == self.sha256:
            return path
        where = FOLDER_VARIABLE if os.environ.get(FOLDER_VARIABLE) else "Hugging Face's cache"
        raise self._error(f"{self._name} in {where} is damaged or another model (its SHA-256 differs)")

    def read(self, path: Path, prefix: str = "", dtype: torch.dtype = torch.float32) -> dict[str, Tensor]:
        """Copies of the file's tensors whose names have that prefix, without it."""
        from safetensors.torch import load_file

        tensors = (
            (name, each) for name, each in load_file(self.checked(path)).items() if name.startswith(prefix)
        )
        return {name.removeprefix(prefix): each.to(dtype, copy=True) for name, each in tensors}

    @property
    def _name(self) -> str:
        return posixpath.join(self.subfolder, self.file)

    def _error(self, cause: str) -> NoWeightsError:
        url = f"https://huggingface.co/{self.repository}/tree/{self.revision}"
        inside = f", as {self._name}" if self.subfolder else ""
        return NoWeightsError(
            f"{cause}; put {self.file} from {url} in a folder{inside}, and set {FOLDER_VARIABLE} to it"
        )


RESNET = Weights(
    "timm/resnet18.a1_in1k",
    revision="491b427b45c94c7fb0e78b5474cc919aff584bbf",
    sha256="80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612",
)
SIGLIP = Weights(
    "google/siglip-base-patch16-224",
    revision="7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    sha256="2c63cb7d1f2e95ba501893cbb8faeb4ea9a3af295498d35097126228659c2af8",
    subfolder="siglip",
)
SIGLIP_WORDS = replace(
    SIGLIP, file="spiece.model", sha256="1e5036bed065526c3c212dfbe288752391797c4bb1a284aa18c9a0b23fcaf8ec"
)
