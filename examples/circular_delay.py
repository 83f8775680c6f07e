"""Recover an unknown delay, fractional and wrapping, of a signal in a circular buffer, and of an image."""

import torch

import shaderfit as sf

# A sampler is linear and repeats unless a hint says otherwise, so it is a circular buffer already.
DELAY = """
in vec2 uv;
out vec4 fragColor;
uniform sampler2D signal;
uniform vec2 delay;  // range(0, 1) periodic

void main() { fragColor = texture(signal, uv - delay); }
"""


def noise(height, width):
    """A random picture that wraps round, with most of its energy in slow changes."""
    white = torch.randn(3, height, width, dtype=torch.complex64)
    picture = torch.fft.ifft2(white * torch.exp(-60 * frequencies(height, width).square().sum(-1))).real
    return 0.5 + 0.15 * picture / picture.std()


def frequencies(height, width):
    return torch.stack(torch.meshgrid(torch.fft.fftfreq(width), torch.fft.fftfreq(height), indexing="xy"), -1)


def delayed(picture, right, up):
    """Shift by any number of samples, exactly, through the spectrum: not the way that the shader does it."""
    turns = frequencies(*picture.shape[1:]) @ torch.tensor([right, -up])
    return torch.fft.ifft2(torch.fft.fft2(picture) * torch.exp(-2j * torch.pi * turns)).real


def recover(picture, target):
    """The delay in samples, rightwards and upwards."""
    fit = sf.fit(sf.Shader(DELAY), target, fixed={"signal": picture}, loss="mse")
    across, up = fit.params["delay"]
    return across * picture.shape[2], up * picture.shape[1]


def main():
    torch.manual_seed(0)
    signal = noise(1, 256)
    right, _ = recover(signal, delayed(signal, 201.37, 0.0))
    print(f"the signal is delayed by 201.37 samples, and the fit finds {right:.3f}")
    assert abs(right - 201.37) < 0.05

    image = noise(48, 64)
    right, up = recover(image, delayed(image, 63.62, 17.25))
    print(f"the image is moved by (63.62, 17.25) pixels, and the fit finds ({right:.3f}, {up:.3f})")
    assert abs(right - 63.62) < 0.05 and abs(up - 17.25) < 0.05


if __name__ == "__main__":
    main()
