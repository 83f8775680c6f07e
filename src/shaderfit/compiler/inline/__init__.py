"""``expose="all"``: the numbers in a shader's code that are worth fitting become its parameters."""

import re
from collections import Counter
from dataclasses import dataclass, replace

from ...ir.graph import const
from .. import conventions, hints, limits, tree, uniforms
from ..datatypes import FLOAT, INT, STORED_AS, VEC3, Type
from ..tokens import Source, Token
from ..tree import Expression, Program, Uniform, Variable
from . import ranges
from .dataflow import Dataflow
from .ranges import Options
from .roles import Role, find_roles
from .sites import Site, find_sites, macro_of, triples, whole
from .substitution import substitute

__all__ = ["expose_numbers", "reads_a_parameter"]

_COMMENT = re.compile(r"[\s)]*[;,]?\s*(?://(.*)|/\*(.*?)\*/)")
# Characters of a line that a parameter's description quotes.
_QUOTED = 100


@dataclass
class _Found:
    """One parameter to be. A ``name`` that ``is_own`` belongs to this number alone."""

    sites: list[Site]
    type: Type
    name: str
    is_own: bool
    options: Options | None = None
    levels: float = 1.0


def reads_a_parameter(program: Program) -> bool:
    """Whether the code reads a uniform other than samplers and the clocks that its host sets."""
    with limits.deep_stack():
        read_at = Dataflow(program).read_at
    return any(
        param.kind != "sampler" and not (param.fixed and (uniform.is_clock or conventions.is_clock(name)))
        for uniform in program.uniforms
        if read_at[uniform.variable]
        for name, param in uniform.params.items()
    )


def expose_numbers(program: Program, source: Source) -> None:
    """Replace literals of ``source`` by new uniforms, in place, and give a range to the time."""
    flow = Dataflow(program)
    finder = _Finder(program, source, flow)
    for uniform in program.uniforms:
        finder.guess_range(uniform)
    taken = {name for uniform in program.uniforms for name in (uniform.variable.name, *uniform.params)}
    # Numbers that are left alone are counted too, so that a name does not depend on the others' values.
    counts: Counter[str] = Counter()
    replacements: dict[Expression, Expression] = {}
    for found in finder.candidates():
        name = found.name
        while name in taken or (name == found.name and not found.is_own):
            counts[found.name] += 1
            name = f"{found.name}_{counts[found.name]}"
        taken.add(name)
        if found.options is not None:
            program.uniforms.append(uniform := _uniform(found, name, source, flow))
            replacements |= _reads(found, uniform.variable)
    substitute(replacements, program)


class _Finder:
    def __init__(self, program: Program, source: Source, flow: Dataflow) -> None:
        self._source, self._flow = source, flow
        self._roles = find_roles(program, flow)
        tokens = [needed for needed in program.needed if isinstance(needed, Token)]
        for needed in program.needed:
            if isinstance(needed, Expression):
                tokens += [number.token for number in flow.constant_numbers(needed) or ()]
        self._needed = {token.offset for token in tokens if token.source is source}

    def candidates(self) -> list[_Found]:
        """Every literal, in the order of the text. Those to be left alone have no options."""
        sites = find_sites(self._source, self._flow)
        colors = [color for pair in triples(self._source, sites, self._flow) if (color := self._color(*pair))]
        in_colors = {site for color in colors for site in color.sites}
        numbers = [self._number(site) for site in sites if site not in in_colors]
        return sorted(colors + numbers, key=lambda found: found.sites[0].start)

    def guess_range(self, uniform: Uniform) -> None:
        """The time, and uniforms that the author gave no range, get one."""
        variable, param = uniform.variable, uniform.params.get(uniform.variable.name)
        if param is None or param.low is not None or param.kind != "float":
            return
        roles = {role for read in self._flow.read_at[variable] for role in self._roles[read]}
        if not any(role not in (Role.SEED, Role.STRUCTURE) for role in roles):
            return
        options: Options = {}
        if variable.type is FLOAT and uniform.is_time:
            low, high = ranges.TIME
            shift = max(0.0, param.default - high / 2)
            options = {
                "low": low + shift,
                "high": high + shift,
                "fixed": False,
                "inline": True,
                "guessed": True,
            }
        elif variable.type is FLOAT and not param.fixed:
            options = ranges.guess(param.default, roles)
        elif variable.type is VEC3 and Role.COLOR in roles and all(0 <= part <= 1 for part in param.default):
            options = {"color": not param.fixed}
        uniform.params[variable.name] = replace(param, **options)

    def _roles_of(self, sites: list[Site]) -> set[Role]:
        return {role for site in sites for use in site.uses for role in self._roles[_literal(use)]}

    def _name(self, part: Expression, sites: list[Site]) -> tuple[str, bool]:
        macro, is_body = macro_of(self._source, sites[0].start, sites[-1].end)
        name = macro or self._flow.places[part].feeds
        is_own = is_body if macro else self._flow.is_only_value(whole(part, self._flow))
        return ("color" if name.startswith("gl_Frag") else name), is_own

    def _color(self, vector: Expression, sites: list[Site]) -> _Found | None:
        name, is_own = self._name(vector, sites)
        is_needed = any(site.number.token.offset in self._needed for site in sites)
        if is_needed or not ranges.is_shown(self._roles_of(sites)):
            return None
        options = ranges.color_options(vector, sites, self._roles[vector], name, self._flow)
        if options is None:
            return None
        return self._with_hints(_Found(sites, VEC3, name, is_own, options, options.pop("levels", 1.0)))

    def _number(self, site: Site) -> _Found:
        flow, roles = self._flow, self._roles_of([site])
        name, is_own = self._name(site.uses[0], [site])
        found = _Found([site], FLOAT if self._is_float(site, is_own) else INT, name, is_own)
        if site.number.token.offset in self._needed or site.number.type.base == "uint":
            return found
        if ranges.is_shown(roles) and found.type is FLOAT:
            found.options = ranges.number_options(site, roles, name, is_own, flow)
        elif ranges.is_shown(roles) and (is_own or _is_argument(site, flow)):
            found.options = ranges.count_options(site)
        vector = flow.parent(site.wholes[0])
        if isinstance(vector, tree.Construct) and vector.type.is_vector and flow.is_only_value(vector):
            is_alone = len(vector.operands) == 1
            if site.number.token.use is None and (is_alone or len(vector.operands) == vector.type.size):
                found.name += "" if is_alone else f"_{'xyzw'[vector.operands.index(site.wholes[0])]}"
                found.is_own = True
        return self._with_hints(found)

    def _is_float(self, site: Site, is_own: bool) -> bool:
        """The 8 of ``uv * 8`` may become 8.5, but that of ``#define N 8`` stays whole."""
        if site.number.type is FLOAT:
            return True
        parents = [self._flow.parent(use) for use in site.uses]
        converted = all(
            isinstance(parent, tree.Construct) and parent.type.base == "float" for parent in parents
        )
        return converted and not (is_own and site.number.token.use)

    def _with_hints(self, found: _Found) -> _Found:
        """A comment after a named number can give its range, or fix it."""
        source, end = self._source, found.sites[-1].end
        comment = _COMMENT.match(source.text, end, source.line_span(source.line_of(end))[1])
        given = hints.parse((comment[1] or comment[2] or "").strip()) if comment and found.is_own else None
        if given and given.keys() & {"low", "choices"}:
            found.options = {"color": found.type is VEC3} | given
        elif given and found.options is not None:
            found.options |= {key: given[key] for key in given.keys() & {"fixed", "group", "advanced"}}
        return found


def _literal(use: Expression) -> Expression:
    return use.operands[0] if isinstance(use, tree.Unary) else use


def _is_argument(site: Site, flow: Dataflow) -> bool:
    call = flow.parent(site.uses[0])
    return isinstance(call, tree.Call) and isinstance(call.function, tree.Function)


def _uniform(found: _Found, name: str, source: Source, flow: Dataflow) -> Uniform:
    first = found.sites[0]
    values = [site.value / found.levels for site in found.sites] * (found.type.size // len(found.sites))
    default = tuple(const(value, STORED_AS[found.type.base]) for value in values)
    token = replace(first.number.token, use=None)
    uniform = Uniform(token, Variable(name, found.type, "uniform"), "inline", default)
    uniform.spans = tuple((site.start, site.end) for site in found.sites)
    uniform.levels = found.levels
    line = source.line_of(first.start)
    start, end = source.line_span(line)
    start = max(start, min(first.start - _QUOTED // 2, end - _QUOTED))
    function = None if first.number.token.use else flow.places[first.uses[0]].function
    options = {
        "doc": f"Line {line}: {' '.join(source.text[start : min(end, start + _QUOTED)].split())}",
        "group": function and function.name,
        "inline": True,
    }
    uniforms.describe(uniform, options | (found.options or {}))
    return uniform


def _reads(found: _Found, variable: Variable) -> dict[Expression, Expression]:
    reads: dict[Expression, Expression] = {}
    for index, site in enumerate(found.sites):
        for use, outer in zip(site.uses, site.wholes, strict=True):
            read: Expression = tree.Read(replace(use.token, text=variable.name), variable.type, [], variable)
            if len(found.sites) > 1:
                read = tree.Member(replace(use.token, text="rgb"[index]), FLOAT, [read], (index,))
            if found.levels != 1:
                factors = [read, tree.Number(use.token, FLOAT, [], found.levels)]
                read = tree.Binary(replace(use.token, text="*"), FLOAT, factors)
            reads[use if found.type is INT else outer] = read
    return reads
