"""Code for Shadertoy, which has no uniforms of a shader's own."""

import re
from collections.abc import Mapping

from ..compiler import portable, uniforms
from ..compiler.parser import parse
from ..compiler.porting import webgl
from ..compiler.porting.module import Module, free_name
from ..compiler.printer import literal
from ..compiler.rewriting import with_values
from ..compiler.tokens import Source
from ..compiler.tree import Program
from ..core.errors import ShaderfitError
from ..core.params import Param
from .comments import annotated, heading, one_line, reading
from .job import Job

_CHANNELS = tuple(f"iChannel{index}" for index in range(4))
# What Shadertoy changes as it runs: the type of each, and how it starts from a fitted value.
_CLOCKS = {
    "iTime": ("float", "(iTime + {})"),
    "iTimeDelta": ("float", "({})"),
    "iFrame": ("int", "(iFrame + {})"),
    "iMouse": ("vec4", "(iMouse == vec4(0.0) ? {} : iMouse)"),
    "iDate": ("vec4", "({})"),
}
_HOST = (
    *_CHANNELS,
    *_CLOCKS,
    *("iResolution", "iChannelTime", "iChannelResolution", "iSampleRate", "iFrameRate", "HW_PERFORMANCE"),
)
# Shadertoy has its own version and main, and takes no extensions.
_FOREIGN = re.compile(r"^[ \t]*#[ \t]*(version|extension)\b|\bmain\s*\(|\bsf_\w+\s*\(", re.MULTILINE)
_PRAGMA = re.compile(r"\n?^[ \t]*#[ \t]*pragma[ \t]+shaderfit\b.*\n?", re.MULTILINE)


def text(job: Job) -> str:
    live = [
        uniform
        for uniform in job.program.uniforms
        if _CLOCKS.get(uniform.variable.name, "?")[0] == uniform.variable.type.name
    ]
    starts = []
    for uniform in live:
        name, numbers = uniform.variable.name, uniforms.numbers(uniform, job.values)
        if any(numbers):
            start = _CLOCKS[name][1].format(literal(uniform.variable.type, numbers))
            starts.append(f"#define {name} {start}  // Starts as it was fitted.\n")
    names = {uniform.variable.name for uniform in live}
    return _as_written(job, names, "".join(starts)) or _translated(job, names, "".join(starts))


def _as_written(job: Job, live: set[str], starts: str) -> str | None:
    """The author's text with the values in place, if Shadertoy will take that."""
    values = {name: value for name, value in job.numbers.items() if name not in live}
    source = Source("<shader>", with_values(job.shader.engine.compiled, values))
    tokens = [token for line in source.scan()[0] for token in line]
    if _FOREIGN.search("\n".join(" ".join(token.text for token in line) for line in source.scan()[0])):
        return None
    edits = []
    for index, token in enumerate(tokens):
        if token.text == "uniform":
            end = next((later for later in tokens[index:] if later.text == ";"), token)
            declared = [each.text for each in tokens[index : tokens.index(end, index)]]
            is_hosts = any(name in _HOST for name in declared)
            edits.append((token.offset, end.end, "") if is_hosts else (token.offset, token.end, "const"))
    try:
        own = [
            u for u in parse(source, ()).uniforms if u.origin == "declared" and u.variable.name not in _HOST
        ]
        for uniform in own:
            if uniform.declarator and uniform.delimiter and not uniform.variable.type.holds_sampler:
                value = literal(uniform.variable.type, uniforms.numbers(uniform, {}))
                edits.append((uniform.declarator.end, uniform.delimiter.offset, f" = {value}"))
        written = source.text
        for start, stop, new in sorted(edits, reverse=True):
            written = written[:start] + new + written[stop:]
        written = starts + _PRAGMA.sub("\n", written)
        program = parse(Source("<shader>", written), ())
    except ShaderfitError:
        return None
    same = all(name in live or name in _CHANNELS for name in job.shader.params if name in _HOST)
    return written if same and _uses_only_the_host(program) and webgl.takes_as_written(program) else None


def _uses_only_the_host(program: Program) -> bool:
    supplied = [each.variable for each in program.globals if each.variable.storage in ("supplied", "output")]
    names = [variable.name for variable in supplied] + [uniform.variable.name for uniform in program.uniforms]
    # The output comes from the main that the compiler adds.
    return all(name in _HOST or name == "gl_FragColor" for name in names)


def _translated(job: Job, live: set[str], starts: str) -> str:
    module = webgl.for_webgl(job.program, plain_samplers=True)
    own = [uniform.variable.name for uniform in module.uniforms]
    channels = _channels(job, module)
    names = {name: free_name(name, [*_HOST, *own]) for name in own if name in _HOST and name not in live}
    names |= {name: channel for name, (channel, _, _) in channels.items()}
    translation = portable.printed(module, job.values, taken=_HOST, names=names)
    lines = [f"// {heading(job)}"]
    for channel, label, param in channels.values():
        lines.append(f"// {channel}: the image for {one_line(label)}; {reading(param)}.")
    lines.append(starts + translation.structs)
    for name, uniform in zip(own, translation.uniforms, strict=True):
        if name not in live and name not in channels:
            lines += annotated(job.shader, uniform, f"const {uniform.text} = {uniform.value};")
    lines += [
        "",
        translation.code,
        "void mainImage(out vec4 sf_color, in vec2 sf_position) {",
        "    sf_color = sf_shade(sf_position, iResolution.xy);",
    ]
    return "\n".join([*lines, "}", ""])


def _channels(job: Job, module: Module) -> Mapping[str, tuple[str, str, Param]]:
    """For each sampler: its channel, its parameter's name, and the parameter."""
    samplers = {u.variable.name: u for u in module.uniforms if u.variable.type.holds_sampler}
    if len(samplers) > len(_CHANNELS):
        message = f"{job.shader.name} has {len(samplers)} textures, but Shadertoy has four channels"
        raise list(samplers.values())[len(_CHANNELS)].token.error(message)
    spare = (channel for channel in _CHANNELS if channel not in samplers)
    return {
        name: (name if name in _CHANNELS else next(spare), *next(iter(uniform.params.items())))
        for name, uniform in samplers.items()
    }
