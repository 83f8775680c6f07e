"""Where a network's weights come from. No message holds a path, since it may become a note in fit.json."""

import hashlib
import os
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from torch import Tensor

from ...core.errors import ShaderfitError

FOLDER_VARIABLE = "SHADERFIT_WEIGHTS"
# How long the Hub may take to answer, and how long it is then left alone if it did not.
_ANSWER_SECONDS, _RETRY_SECONDS = 10.0, 300.0


class NoWeightsError(ShaderfitError):
    """The network's weights can be neither found nor downloaded."""


@dataclass(eq=False)
class Weights:
    """A safetensors file at one revision of a repository on the Hugging Face Hub."""

    repository: str
    revision: str
    sha256: str
    file: str = "model.safetensors"
    _failure: tuple[float, str] | None = None

    def locate(self) -> Path:
        """The file in the folder that the user named, or else in the Hub's cache, downloaded on first use."""
        if folder := os.environ.get(FOLDER_VARIABLE):
            path = Path(folder).expanduser() / self.file
            if not path.is_file():
                raise self._error(f"the folder that {FOLDER_VARIABLE} names has no {self.file}")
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
                print(f"downloading the weights of {self.repository} ({size / 1e6:.0f} MB)", file=sys.stderr)
                return Path(hub.hf_hub_download(*name, revision=self.revision))
            except Exception as error:  # The client passes on the errors of its HTTP library, which varies.
                self._failure = time.monotonic() + _RETRY_SECONDS, type(error).__name__
        raise self._error(f"the network's weights could not be downloaded ({self._failure[1]})")

    def read(self, path: Path) -> dict[str, Tensor]:
        """The tensors in the file, once its hash is known to be right."""
        from safetensors.torch import load

        data = path.read_bytes()
        if hashlib.sha256(data).hexdigest() != self.sha256:
            where = FOLDER_VARIABLE if os.environ.get(FOLDER_VARIABLE) else "Hugging Face's cache"
            raise self._error(f"{self.file} in {where} is damaged or another model (its SHA-256 differs)")
        return load(data)

    def _error(self, cause: str) -> NoWeightsError:
        url = f"https://huggingface.co/{self.repository}/tree/{self.revision}"
        return NoWeightsError(
            f"{cause}; put {self.file} from {url} in a folder, and set {FOLDER_VARIABLE} to it"
        )


RESNET = Weights(
    "timm/resnet18.a1_in1k",
    revision="491b427b45c94c7fb0e78b5474cc919aff584bbf",
    sha256="80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612",
)
