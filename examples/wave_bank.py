"""A bank of decaying sine waves: fit it directly, then train a network to drive it from pictures alone."""

import warnings

import torch
from torch import nn

import shaderfit as sf


def fit_directly(waves):
    truth = {
        "frequency": [4.6, 17.3, 9.1, 13.4],
        "amplitude": [0.8, 0.45, 0.6, 0.9],
        "decay": [1.5, 3.0, 5.5, 4.2],
    }
    fit = sf.fit(waves, waves.render(truth, width=96))
    for name, values in truth.items():
        print(f"{name} is {values}, and was fitted as {[round(value, 3) for value in fit.params[name]]}")
        torch.testing.assert_close(fit.params[name], values, rtol=0.02, atol=0)


def train_a_network(waves, size=24, steps=300):
    """From a picture to parameters in [0, 1], taught only by the error of their render."""
    centre = waves.to_unit({"frequency": [3.0, 3.5, 4.0, 4.5], "amplitude": [0.6] * 4, "decay": [3.0] * 4})

    def draw(count):
        """Slow waves within a fraction of a cycle of each other, since a gradient cannot search."""
        spread = torch.tensor([0.05] * 4 + [0.3] * 4 + [0.1] * 4 + [0.0] * 3)
        unit = centre + spread * (2 * torch.rand(count, waves.dim) - 1)
        return unit, waves.render(waves.from_unit(unit), width=size)

    typical = waves.render(waves.from_unit(centre), width=size)
    network = nn.Sequential(nn.Flatten(), nn.Linear(typical.numel(), 64), nn.Tanh(), nn.Linear(64, waves.dim))
    nn.init.zeros_(network[-1].weight)
    nn.init.zeros_(network[-1].bias)

    def predict(pictures):
        return torch.sigmoid(centre.logit() + network(pictures - typical))

    optimizer = torch.optim.Adam(network.parameters(), lr=1e-2)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 1e-2, total_steps=steps)
    for _ in range(steps):
        _, pictures = draw(16)
        optimizer.zero_grad()
        waves.mse(waves.from_unit(predict(pictures)), pictures).mean().backward()
        optimizer.step()
        schedule.step()

    unit, pictures = draw(128)
    with torch.no_grad():
        found, truth = waves.from_unit(predict(pictures)), waves.from_unit(unit)
        explained = (
            1 - waves.mse(found, pictures).mean() / waves.mse(waves.from_unit(centre), pictures).mean()
        )
    errors = {name: (found[name] / truth[name] - 1).abs().mean() for name in ("frequency", "amplitude")}
    print(f"on new pictures the network explains {explained:.1%} of what differs between them")
    print(f"its frequencies are {errors['frequency']:.1%} off, and its amplitudes {errors['amplitude']:.1%}")
    assert explained > 0.95 and errors["frequency"] < 0.02 and errors["amplitude"] < 0.1


def main():
    torch.manual_seed(0)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        waves = sf.load("waves")
        fit_directly(waves)
        train_a_network(waves)


if __name__ == "__main__":
    main()
