"""L1 and L2 penalties on a slice of a parameter: waves that are not needed go to zero, and the rest stay."""

import torch

import shaderfit as sf

# The first two waves are real. The other two are faint enough to be worth less than their penalty.
TRUTH = {"amplitude": [0.8, 0.5, 0.06, 0.04]}


def l1(params):
    return 1e-3 * params["amplitude"][..., 2:].abs().sum()


def l2(params):
    return 0.1 * params["amplitude"][..., 2:].square().sum()


def check(label, amplitudes):
    print(f"{label}: {[round(value, 4) for value in amplitudes]}")
    torch.testing.assert_close(amplitudes[:2], TRUTH["amplitude"][:2], rtol=0.02, atol=0)
    assert max(amplitudes[2:]) < 0.002


def main():
    waves = sf.load("waves")
    target = waves.render(TRUTH, width=64)
    options = {"fixed": ["frequency", "decay"], "search": False, "loss": "mse"}

    free = sf.fit(waves, target, **options).params["amplitude"]
    print(f"no penalty: {[round(value, 4) for value in free]}")
    torch.testing.assert_close(free, TRUTH["amplitude"], rtol=0.02, atol=0)
    for penalty in (l1, l2):
        check(penalty.__name__, sf.fit(waves, target, penalty=penalty, **options).params["amplitude"])

    # In a loop of your own, slice `module.params` at every step: it is made anew, so it survives `.to()`.
    module = waves.module().to(torch.float64)
    optimizer = torch.optim.Adam([module.amplitude_offset], lr=0.05)
    schedule = torch.optim.lr_scheduler.ExponentialLR(optimizer, 0.97)
    for _ in range(200):
        optimizer.zero_grad()
        (module.mse(target) + l1(module.params)).backward()
        optimizer.step()
        schedule.step()
    check("l1, on a module in float64", module.params["amplitude"].tolist())


if __name__ == "__main__":
    main()
