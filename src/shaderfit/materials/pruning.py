"""Cuts a material down, in the course of training, to a shader that is short and quick."""

import itertools
import math
from collections.abc import Iterable, Mapping
from dataclasses import replace

from . import library, writer
from .model import Material, Sum, source, sums, with_sums

# The terms that are kept in all the sums together. Four times as many fit no better.
_MOST_TERMS, _FEWEST_TERMS = 200, 130
# What a material's fields may cost besides its structure, in calls of `noise`, and what a motif's wave takes
# of it.
_MOST_COST, _WAVE_COST = 23.0, 0.06
# The shader's length in bytes, less what finishing adds to it, and to each substance; and a term's length.
_MOST_TEXT, _SUBSTANCE_TEXT, _TERM_TEXT = 23_400, 420, 16.5


class Pruner:
    def __init__(self, material: Material) -> None:
        structure = material.structure
        waves = 0 if structure is None else sum(len(motif.waves) for motif in structure.motifs)
        self._most_cost = max(_MOST_COST - _WAVE_COST * waves, _MOST_COST / 2)
        self._kinds = {each.name: each.kind for each in material.fields}
        self._first_cost = self._cost(self._kinds)
        self._first_terms = sum(len(each.terms) for each in sums(material))

    def prune(self, material: Material, worth: Mapping[tuple[int, str], float], share: float) -> Material:
        """Go that share of the way. ``worth`` is how much the loss would mind losing each term."""
        terms = {key: value for key, value in worth.items() if key[0] >= 0 and key[1]}
        sources: dict[str, float] = {}
        for (_, plane), value in terms.items():
            sources[source(plane)] = sources.get(source(plane), 0.0) + value
        self._drop_calls(
            material, sources, self._first_cost + min(1.0, 1.5 * share) * (self._most_cost - self._first_cost)
        )
        most = min(_MOST_TERMS, self._drop_kinds(material, sources) if share > 0.5 else _MOST_TERMS)
        ranked = sorted((key for key in terms if source(key[1]) in sources), key=lambda key: -terms[key])
        kept, rows = (
            ranked[: round(self._first_terms * min(1.0, most / self._first_terms) ** share)],
            itertools.count(),
        )

        def pruned(each: Sum, _: object) -> Sum:
            row = next(rows)
            return Sum({plane: each.terms[plane] for at, plane in kept if at == row}, each.constant)

        return with_sums(material, pruned)

    def _cost(self, names: Iterable[str]) -> float:
        return math.fsum(library.kind(self._kinds[name]).cost for name in names if name in self._kinds)

    def _drop_calls(self, material: Material, sources: dict[str, float], budget: float) -> None:
        """A field goes with all that it warps. What warps the structure stays."""
        fixed = material.needed(set())
        needs = {name: material.needed({name}) - fixed for name in sources}

        def cost(names: Iterable[str]) -> float:
            return self._cost(fixed.union(*(needs[name] for name in names)))

        while (before := cost(sources)) > budget:
            options = []
            for name in set[str]().union(*(needs[name] for name in sources)):
                lost = [other for other in sources if name in needs[other]]
                if saved := before - cost(sources.keys() - lost):
                    options.append((sum(sources[other] for other in lost) / saved, lost))
            if not options:
                return
            for name in min(options)[1]:
                del sources[name]

    def _drop_kinds(self, material: Material, sources: dict[str, float]) -> int:
        """Where the functions leave too little text for terms, those go that give least for theirs.

        Returns how many terms there is room for.
        """
        bare = with_sums(material, lambda each, _: Sum({}, each.constant))

        def room(names: Iterable[str]) -> float:
            needed = material.needed(set(names))
            text = writer.write(
                replace(bare, fields=tuple(each for each in bare.fields if each.name in needed))
            )
            return (_MOST_TEXT - _SUBSTANCE_TEXT * len(material.all_substances()) - len(text)) / _TERM_TEXT

        while (before := room(sources)) < _FEWEST_TERMS:
            kinds = {self._kinds.get(name, "noise") for name in sources} - {"noise"}
            groups = [[name for name in sources if self._kinds.get(name) == kind] for kind in kinds]
            # A kind that warps another field stays in the text.
            options = [
                (sum(map(sources.__getitem__, lost)) / saved, lost)
                for lost in groups
                if (saved := room(sources.keys() - lost) - before)
            ]
            if not options:
                break
            for name in min(options)[1]:
                del sources[name]
        return max(round(before), _FEWEST_TERMS // 2)
