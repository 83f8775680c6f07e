"""The designs that may suit a picture, each at its start."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

from .design import Design
from .layouts import located
from .mixing import mixed
from .model import Material
from .objective import Objective
from .pieces import bare_share, pieces_of, takes_turns
from .start import Starter, softened
from .stones import Stones
from .structures import Layout

# With this much evidence for a layout, the picture is not also tried as plain matter or loose stones.
# Less is enough where the network sees stonework.
_CERTAIN, _CERTAIN_OF_STONES = 0.45, 0.15
# Nor is it then tried as another layout that has less than this share of that evidence.
_RIVAL = 0.55
# Stones get a trial if their sketch's loss is within these factors of other stones' and of noise's.
_NEAR, _NEAR_PLAIN = 1.1, 1.1
# A sketch of stones with under this share of noise's loss is evidence for them, with this weight on the log.
_TELLING, _TRUST = 0.9, 2.5
# What the distance from the target's subject counts for, beside a sketch's loss.
_SUBJECT = 2.0
# The factors by which the best stones are made larger or smaller, for as long as that helps.
_RESIZINGS = 1.35, 1 / 1.35
# Pieces that leave this share of the ground bare need other colours than those that cover it.
_SPARSE = 0.25


def _repeats(layout: Layout, of: Layout, objective: Objective) -> bool:
    """Whether a lattice has just the pieces of some courses, whose joints and bond an artist can edit."""
    if (layout.kind, of.kind) != ("lattice", "courses") or of.evidence < _CERTAIN:
        return False
    return layout.repeats(of) or (
        layout.repeats(of, 2) and takes_turns(of.straightened or objective.picture, of)
    )


class Candidates:
    """Finds the layouts that a picture shows, and tries stones where it shows none."""

    def __init__(self, objective: Objective, seed: int) -> None:
        self._picture, self._objective, self._seed = objective.picture, objective, seed
        found = sorted(located(self._picture), key=lambda layout: -layout.evidence)
        certain = _CERTAIN
        if objective.is_stonework and (laid := [each for each in found if math.isfinite(each.size[0])]):
            found, certain = laid, _CERTAIN_OF_STONES
        self._layouts: list[Layout | None] = [*found, None]
        if found and found[0].evidence >= certain:
            rivals = [layout for layout in found if layout.evidence >= _RIVAL * found[0].evidence]
            self._layouts = [
                layout for layout in rivals if not any(_repeats(layout, of, objective) for of in rivals)
            ]
        self._first = self._starter(self._layouts[0])

    def sketch(self) -> Design:
        """The likeliest design with noise alone for its matter, which is quick to make."""
        return self._first.start(sketch=True)

    def entrants(self, has_time: Callable[[], bool]) -> Iterator[Design]:
        """The designs that are worth a trial, the likeliest first. There is one, however little time."""
        starter = self._first
        yield starter.start()
        for layout in self._layouts[1:]:
            if not has_time():
                return
            starter = self._starter(layout)
            yield starter.start()
        # Patches alone are too small to tell pieces from blotches.
        if self._layouts[-1] is None and self._objective.network is not None and has_time():
            yield from self._best_stones(starter, has_time)

    def _best_stones(self, plain: Starter, has_time: Callable[[], bool]) -> Iterator[Design]:
        picture, stones = self._picture, Stones(self._picture, plain.catalogue)
        sheet = picture.sheet(self._seed, self._objective.overview.size, self._objective.overview.zoom)
        sketches: dict[tuple[str, bool, bool], Material] = {}

        def score(material: Material) -> float:
            sheet.drawn = sheet.shared(material).drawn
            maps = mixed(softened(material, picture, sheet), sheet).maps
            loss, subject = self._objective.glance(maps, picture.light)
            return loss + _SUBJECT * subject

        def sketch(layout: Layout) -> float:
            """Stones of one kind share a start, in which only the pieces change."""
            if (
                key := (layout.kind, layout.light_joints, bare_share(picture, layout) > _SPARSE)
            ) not in sketches:
                sketches[key] = self._starter(layout, plain).start(sketch=True).material
            old, new = sketches[key].structure, pieces_of(picture, layout).structure
            assert old is not None
            structure = replace(new, relief=old.relief * (new.width / old.width), joint=old.joint)
            return score(replace(sketches[key], structure=structure))

        bare = math.inf if self._objective.is_stonework else score(plain.start(sketch=True).material)
        best = []
        for kind in stones.kinds:
            losses = {layout: sketch(layout) for layout in stones.sizes(kind) if has_time()}
            if losses:
                others = stones.variants(min(losses, key=losses.__getitem__))
                losses |= {layout: sketch(layout) for layout in others if has_time()}
                best.append(min(losses.items(), key=lambda item: item[1]))
        best.sort(key=lambda item: item[1])
        # Another outline may suit another size.
        for factor in _RESIZINGS if best and best[0][1] < _NEAR * _NEAR_PLAIN * bare else ():
            while has_time() and (others := stones.resized(best[0][0], factor)):
                if (loss := sketch(others[0])) >= best[0][1]:
                    break
                best[0] = others[0], loss
        for layout, loss in best[:2]:
            if loss < min(_NEAR_PLAIN * bare, _NEAR * best[0][1]) and has_time():
                gain = max(0.0, math.log(_TELLING * bare / loss)) if math.isfinite(bare) else 0.0
                yield self._starter(replace(layout, evidence=layout.evidence + _TRUST * gain), plain).start()

    def _starter(self, layout: Layout | None, like: Starter | None = None) -> Starter:
        picture = self._picture if layout is None else layout.straightened or self._picture
        return Starter(picture, None if layout is None else pieces_of(picture, layout), self._seed, like)
