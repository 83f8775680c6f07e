"""The public losses between textures, and the judgement of a likeness."""

from dataclasses import replace
from types import SimpleNamespace

import huggingface_hub
import pytest
import torch
from torch.nn import functional

import shaderfit as sf
from shaderfit.fitting.losses import weights
from shaderfit.fitting.losses.resemblance import shortcomings

each_loss = pytest.mark.parametrize("loss", [sf.losses.texture, sf.losses.perceptual])


def noise(seed, cells=(32, 32), side=96):
    coarse = torch.rand(1, 1, *cells, generator=torch.Generator().manual_seed(seed))
    grey = functional.interpolate(coarse, (side, side), mode="bicubic")[0]
    return (0.2 + 0.6 * grey) * torch.tensor([1.0, 0.8, 0.6]).view(3, 1, 1)


@each_loss
def test_another_piece_is_nearer_than_another_texture_at_any_size(loss):
    images = torch.stack([noise(0), noise(1), noise(1, (8, 8)), noise(1).flip(0)])
    same, piece, coarser, recoloured = loss(images, noise(0)).tolist()
    assert same == pytest.approx(0, abs=1e-5) and 2 * piece < min(coarser, recoloured)
    assert loss(noise(1), noise(0, (48, 48), 144)) < 0.5 * coarser


@each_loss
def test_the_gradient_is_a_finite_difference(loss):
    image, target = noise(1, side=48).double(), noise(0, (8, 8), 48).double()
    gain = torch.tensor(0.9, dtype=torch.float64, requires_grad=True)
    loss(gain * image, target).backward()
    difference = (loss(0.9001 * image, target) - loss(0.8999 * image, target)) / 2e-4
    assert float(gain.grad) == pytest.approx(float(difference), rel=0.02)


@each_loss
def test_what_the_targets_alpha_hides_has_no_say(loss):
    alpha = torch.ones(1, 96, 96)
    alpha[:, :, 64:] = 0
    one, other = (torch.cat([torch.where(alpha > 0, noise(0), level), alpha]) for level in (0.0, 1.0))
    assert float(loss(noise(1), one)) == pytest.approx(float(loss(noise(1), other)))
    with pytest.raises(sf.ShaderfitError, match="fully transparent"):
        loss(noise(1), one * 0)


def test_weights_from_a_folder_are_checked_by_their_hash(tmp_path, monkeypatch):
    real, wanted = weights.RESNET.locate(), sf.losses.perceptual(noise(0), noise(1))
    for name in ("good", "bad"):
        (tmp_path / name).mkdir()
    (tmp_path / "good" / weights.RESNET.file).symlink_to(real)
    (tmp_path / "bad" / weights.RESNET.file).write_bytes(b"half a download")
    monkeypatch.setenv(weights.FOLDER_VARIABLE, str(tmp_path / "good"))
    assert torch.equal(sf.losses.perceptual(noise(0), noise(1)), wanted)
    monkeypatch.setenv(weights.FOLDER_VARIABLE, str(tmp_path / "bad"))
    with pytest.raises(sf.ShaderfitError, match="SHA-256 differs"):
        sf.losses.perceptual(noise(0), noise(1))


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A stand-in for the Hub's client with an empty cache. Returns what it was asked."""
    asked = []

    def answer(name, result):
        def call(*arguments, **options):
            asked.append(" ".join(map(str, [name, *arguments, options.get("revision", "")])))
            return result

        monkeypatch.setattr(huggingface_hub, name, call)

    monkeypatch.delenv(weights.FOLDER_VARIABLE, raising=False)
    answer("try_to_load_from_cache", None)
    answer("get_hf_file_metadata", SimpleNamespace(size=47_000_000))
    answer("hf_hub_download", str(tmp_path))
    return asked


def test_the_pinned_revision_is_downloaded_and_that_is_said_without_a_terminal(hub, tmp_path, capsys):
    assert replace(weights.RESNET).locate() == tmp_path
    assert len(hub) == 3 and all(weights.RESNET.revision in call for call in hub)
    assert capsys.readouterr().err == "downloading the weights of timm/resnet18.a1_in1k (47 MB)\n"


def test_with_no_network_the_hub_is_asked_once_and_never_made_to_retry(hub, monkeypatch):
    def offline(*_, **__):
        hub.append("probe")
        raise ConnectionError

    monkeypatch.setattr(huggingface_hub, "get_hf_file_metadata", offline)
    resnet = replace(weights.RESNET)
    for _ in range(3):
        with pytest.raises(weights.NoWeightsError, match=rf"\(ConnectionError\); .*/{resnet.revision} in"):
            resnet.locate()
    assert [call for call in hub if "cache" not in call] == ["probe"]


def test_another_piece_has_no_shortcoming():
    assert shortcomings(noise(1, (64, 64), 256), noise(0, (64, 64), 256))[0].size < 0.5


@pytest.mark.parametrize(
    ("image", "words"),
    [
        (noise(1, (16, 16), 256), "too little fine detail"),
        (noise(1, (64, 64), 256).flip(0), "other colours"),
        (noise(1, (64, 4), 256), "its grain in other directions"),
    ],
)
def test_what_is_missing_is_named(image, words):
    assert words in [fault.words for fault in shortcomings(image, noise(0, (64, 64), 256)) if fault.size > 1]


def test_a_shader_that_cannot_look_like_the_picture_fails_and_says_why():
    fit = sf.fit("checker", noise(0, (64, 4), 128), loss="statistics", search=False)
    assert fit.status == "failed" and "Beside the target, the fit has " in str(fit)
