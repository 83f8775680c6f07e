"""The networks that a material is fitted with, as far as their weights can be had."""

from dataclasses import dataclass

import torch

from ..core.errors import ShaderfitError
from ..fitting.losses import LOSSES, Loss, method_of
from ..fitting.losses.network import Network, load_network, quickest_dtype
from ..fitting.losses.siglip import load_siglip
from ..fitting.losses.weights import NoWeightsError
from .kinds import Recogniser


@dataclass(frozen=True)
class Networks:
    """``notes`` say what the fit has to do without."""

    resnet: Network | None = None
    recogniser: Recogniser | None = None
    notes: tuple[str, ...] = ()


def networks_for(loss: str | Loss, device: torch.device) -> Networks:
    """Those that a fit's ``loss`` asks for. The first call may download them."""
    if not (method := method_of(loss)).composes:
        known = " or ".join(repr(name) for name, one in LOSSES.items() if one.composes and one.function)
        raise ShaderfitError(
            f"a material is composed by loss={known}; for another loss, compose it first and then refine it"
        )
    if method.network is False:
        return Networks()
    try:
        resnet = load_network(device, quickest_dtype(device))
    except NoWeightsError as error:
        if method.network:
            raise
        return Networks(notes=(f"Composed by the texture loss, which is less faithful, because {error}.",))
    try:
        return Networks(resnet, Recogniser(load_siglip(device)))
    except NoWeightsError as error:
        return Networks(resnet, notes=(f"The kind of material was not recognised, because {error}.",))
