"""A gradient as an intermediate value: light a field by its exact slopes, and train it through that."""

import torch
from torch import nn

import shaderfit as sf

SIZE = 32
LIGHTS = torch.tensor([[0.8, 0.6], [-0.6, 0.8]])
HILL = """
in vec2 uv;
out vec4 fragColor;
out float height;
uniform vec2 centre = vec2(0.5);  // range(0, 1)
uniform float radius = 0.3;       // range(0.1, 0.5)
uniform float peak = 0.1;         // range(0, 0.4)

void main() {
    vec2 away = (uv - centre) / radius;
    height = peak * exp(-dot(away, away));
    fragColor = vec4(vec3(height), 1.0);
}
"""


def lit(slopes):
    """One picture for each light, from slopes of shape (2, H, W)."""
    return torch.sigmoid(-2 * torch.einsum("ld,dhw->lhw", LIGHTS, slopes))


def train(module, picture, target, steps):
    optimizer = torch.optim.LBFGS(module.parameters(), max_iter=steps, line_search_fn="strong_wolfe")

    def loss():
        optimizer.zero_grad()
        error = nn.functional.mse_loss(picture(), target) / target.var()
        error.backward()
        return error

    optimizer.step(loss)


def main():
    torch.manual_seed(0)
    hill, truth = sf.Shader(HILL), {"centre": [0.42, 0.6], "radius": 0.25, "peak": 0.2}
    target = lit(sf.spatial_gradient(hill, truth, width=SIZE))

    module = hill.module()
    train(module, lambda: lit(sf.spatial_gradient(hill, module.params, width=SIZE)), target, steps=40)
    for name, value in truth.items():
        found = module.params[name].detach().double().round(decimals=4).tolist()
        print(f"{name} is {value}, and the shading gives {found}")
        torch.testing.assert_close(found, value, rtol=0, atol=1e-3)

    # Any function of position is a field. This one never sees a height, only the shading.
    line = (torch.arange(SIZE) + 0.5) / SIZE
    uv = torch.stack(torch.meshgrid(line, line.flip(0), indexing="xy"), -1)
    network = nn.Sequential(nn.Linear(2, 24), nn.Tanh(), nn.Linear(24, 24), nn.Tanh(), nn.Linear(24, 1))

    def field(uv):
        return 0.2 * network(6 * (uv - 0.5))

    train(network, lambda: lit(sf.spatial_gradient(field, uv).movedim(-1, 0)), target, steps=150)
    heights = hill.render(truth, width=SIZE, output="height")[0]
    explained = 1 - (field(uv)[..., 0] - heights).var() / heights.var()
    print(f"the network's heights explain {explained:.2%} of the hill's variance")
    assert explained > 0.99


if __name__ == "__main__":
    main()
