"""A JavaScript module with a subclass of three.js's MeshStandardMaterial."""

import json
from importlib.resources import files
from string import Template
from typing import Any

from ...compiler.datatypes import VEC4
from ...compiler.porting import flow, stand_ins, webgl
from ...compiler.porting.reserved import safe_name
from ...compiler.porting.sequencing import sequence
from ...compiler.printer import Printer
from ...compiler.tree import Conditional
from ...core.params import BLANKS
from ...io.images.save import png_data_url
from ...shader import controls
from ..comments import heading
from ..job import Job
from .material import Input, material_of, symbol


def text(job: Job, **options: Any) -> str:
    # A THREE.Color has no alpha.
    material = material_of(
        job,
        lambda type, is_color: not (type.is_matrix or (is_color and type is VEC4)),
        paints=True,
        **options,
    )
    module = material.module
    stand_ins.exact_rotations(module)
    if not material.is_looped:
        sequence(module, webgl.is_lacking, everywhere=False)
    else:
        # In a loop, each branch with two sides doubles the time that Chromium's software WebGL takes to
        # compile, and a few dozen of them hang it.
        sequence(
            module, lambda value: webgl.is_lacking(value) or isinstance(value, Conditional), everywhere=False
        )
        flow.one_sided(module)
    webgl.check(module)
    module.names[module.entry] = "sf_surface"
    printer = _ThreePrinter(module, prefix="m_")
    declarations = [f"uniform {printer.global_declaration(each.variable)};" for each in material.inputs]
    entries = [
        f"  {json.dumps(each.label)}: {json.dumps(_entry(job, each, printer.names.given[each.variable]))},"
        for inputs in material.sections().values()
        for each in inputs
    ]
    template = files(__package__).joinpath("three.js").read_text("utf-8")
    return Template(template).substitute(
        heading=heading(job),
        name=f"{symbol(job)}Material",
        parameters="\n".join(entries),
        width=material.resolution[0],
        height=material.resolution[1],
        depth=material.depth,
        metalness=int("metalness" in job.shader.outputs),
        size=json.dumps(material.size),
        painted=json.dumps(material.is_painted),
        transparent=json.dumps(not job.is_opaque),
        code=printer.structs() + "\n".join([*declarations, printer.code()]),
    )


def _entry(job: Job, each: Input, uniform: str) -> dict[str, Any]:
    param, type = each.param, each.type
    entry: dict[str, Any] = {"type": "color" if each.is_color else type.name}
    if type.holds_sampler:
        entry |= {
            "filter": param.filter,
            "wrap": param.wrap,
            "mipmap": param.mipmap,
            "blank": BLANKS[param.blank],
        }
    else:
        entry["value"] = each.numbers[0] if type.is_scalar else each.numbers
    if each.bounds:
        entry |= dict(zip(("min", "max"), each.bounds, strict=True))
    more = {
        "log": each.bounds and controls.is_logarithmic(param, each.bounds[0]),
        "choices": param.choices,
        "group": param.group,
        "advanced": param.advanced,
        # As a uniform, the switch for tiling takes a third of a composed material's time in software WebGL.
        "compiled": type.name == "bool" and param.tiled is not None,
        "description": param.doc,
        "uniform": uniform,
        "image": job.values.get(each.label) is not None
        and type.holds_sampler
        and png_data_url(job.values[each.label]),
    }
    return entry | {key: value for key, value in more.items() if value}


class _ThreePrinter(Printer):
    def legal(self, name: str) -> str:
        """three.js defines many macros, all in capitals. Its other names lack the prefix of our globals."""
        return f"sf_{name}" if name.isupper() and len(name) > 1 and "__" not in name else safe_name(name)
