"""torch's Adam in its functional form. Its class imports torch's compiler, which takes over a second."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.optim.adam import adam

# Short memories suit a few hundred steps.
_BETAS = (0.8, 0.95)


class Adam:
    """Attributes:
    squares: The running mean of each tensor's squared gradient.
    """

    def __init__(self, tensors: Sequence[Tensor], betas: tuple[float, float] = _BETAS) -> None:
        self._tensors, self._betas = list(tensors), betas
        self._means, self.squares = ([torch.zeros_like(item) for item in tensors] for _ in range(2))
        self._steps = [torch.zeros((), device="cpu") for _ in tensors]

    @torch.no_grad()
    def step(self, rate: float) -> None:
        """Move the tensors down their gradients, and clear those."""
        gradients = [torch.zeros_like(item) if item.grad is None else item.grad for item in self._tensors]
        adam(
            self._tensors,
            gradients,
            self._means,
            self.squares,
            [],
            self._steps,
            foreach=True,
            amsgrad=False,
            beta1=self._betas[0],
            beta2=self._betas[1],
            lr=rate,
            weight_decay=0.0,
            eps=1e-8,
            maximize=False,
        )
        for item in self._tensors:
            item.grad = None
