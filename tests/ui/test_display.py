import base64
from html.parser import HTMLParser
from io import BytesIO

import torch
from PIL import Image

import shaderfit as sf
from shaderfit.io.images import as_image


class Page(HTMLParser):
    def __init__(self, thing):
        super().__init__()
        self.texts, self.pictures = [], {}
        self.feed(thing._repr_html_())

    def handle_starttag(self, tag, attributes):
        if tag == "img":
            data = base64.b64decode(dict(attributes)["src"].partition(",")[2])
            self.pictures[dict(attributes)["alt"]] = as_image(Image.open(BytesIO(data)))

    def handle_data(self, data):
        self.texts.append(data)


def close(picture, expected):
    return (picture - expected).abs().max() <= 1 / 255


def test_a_shader_shows_its_picture_and_its_parameters_as_text(ink):
    page = Page(ink)
    assert close(page.pictures["<b>$ink_$, with its defaults"], ink.render(width=224, samples=2))
    assert {"fade", "0.5", "range(0.1, 1) log", "Where the <ink> ends.", "0.90, 0.40, 0.10"} <= set(
        page.texts
    )


def test_a_shader_that_cannot_be_drawn_says_why():
    page = Page(sf.TorchShader(lambda uv: uv, {}))
    assert not page.pictures and "(..., 3" in "".join(page.texts)


def test_a_fit_shows_the_target_its_answer_and_its_values(fit, target):
    page = Page(fit)
    assert close(page.pictures["target"], target) and close(page.pictures["fit"], fit.image)
    assert close(page.pictures["difference"][:3], (target - fit.image)[:3].abs())
    assert page.texts[0] == "<b>$ink_$" and "exact" in page.texts[1] and "0.20, 0.60, 0.90" in page.texts


def test_a_parity_report_marks_where_two_shaders_differ():
    half = sf.Shader("in vec2 uv; void main() { gl_FragColor = vec4(vec3(step(0.75, uv.x)), 1); }")
    black = sf.TorchShader(lambda uv: torch.zeros_like(uv[..., [0, 0, 0]]), {})
    marked = Page(sf.parity(half, black, width=40, height=10)).pictures["100 differing pixels"]
    assert (marked[0, :, 30:] == 1).all() and (marked[0, :, :30] == 0).all()
