"""Render a shader to an image file."""

import argparse
import sys
import warnings
from pathlib import Path

from ..core.channels import CHANNELS
from ..core.errors import ShaderfitError
from ..io.files import check_outputs
from . import options

# A larger picture is searched for blanks at every second pixel, or fewer.
_CHECKED_SIDE = 1024


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_shader(parser)
    add = parser.add_argument
    add(
        "--out",
        metavar="FILE",
        type=Path,
        required=True,
        help=".png, .jpg, .webp, .tif, .tga, .bmp, .exr or .hdr",
    )
    samples = "average N × N points in each pixel (default: 1, or as a fit did)"
    options.add_picture(parser, "in pixels (default: 512)", samples)
    add("--output", default="color", help=f"color (the default), {', '.join(CHANNELS)}")
    add("--bits", type=int, choices=(8, 16, 32), help="for each channel; 32 is float")
    add("--gl", action="store_true", help="render with OpenGL")
    add("--device", help="a torch device, such as cuda")
    options.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    from ..checks.blanks import blank_warnings
    from ..export import alpha
    from ..io.images import check_format, save_image

    if arguments.gl and arguments.device:
        raise ShaderfitError("--device chooses where torch renders, so it cannot go with --gl")
    bits = check_format(arguments.out, arguments.bits)
    shader, record = options.chosen(arguments)
    check_outputs([arguments.out], record.inputs)
    width, height = options.picture_size(arguments.width, arguments.height, record.size)
    samples = arguments.samples or record.samples or 1
    view = record.params, width, height, samples
    in_color = arguments.output == "color"
    if in_color:
        warnings.filterwarnings("ignore", "no image was given")  # It is among the warnings below.
        image = (
            alpha.render_gl(shader, *view) if arguments.gl else alpha.render(shader, *view, arguments.device)
        )
    elif arguments.gl:
        image = shader.render_gl(*view, output=arguments.output)
    else:
        image = shader.render(*view, output=arguments.output, device=arguments.device)
    save_image(image, arguments.out, bits)
    step = 1 + max(width, height) // _CHECKED_SIDE
    for warning in blank_warnings(shader, record.params, image[..., ::step, ::step]) if in_color else ():
        print(f"warning: {warning}", file=sys.stderr)
    if arguments.json:
        options.print_json({"path": arguments.out, "width": width, "height": height, "bits": bits})
    else:
        print(f"wrote {arguments.out} ({width} × {height})")
    return 0
