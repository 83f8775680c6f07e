"""The work in hand and what can be done to it: what the window and the widget both show."""

import threading
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ..core.errors import ShaderfitError, suggestion
from ..export.job import plain_values
from ..fitting.monitor import Progress
from ..fitting.problem import OPTIONS, Options, Solution
from ..io.images import as_image
from ..io.images.thumbnails import Size
from ..io.record import Record
from ..shader import Shader
from ..shader.base import BaseShader
from ..shader.saved import as_record
from ..workflow.api import Fit, fit
from ..workflow.blending import Blendable, blended, material_of
from .photo import Photo
from .scene import Scene
from .state import MARKER, TILEABLE, History, State, locks_of

ALIGNMENTS = (None, "shift", "affine", "perspective")
OPTION_HINTS = {
    "align": "Also fit how the pattern lies in the picture, for one that is not quite face on",
    "tileable": "Make it repeat without a seam. A fit then keeps to whole numbers of repeats",
}
# The arguments of a fit that belong to the photograph, and the others that no parameter's control stands for.
_MARKS = ("mask", "crop", "corners")
_OPTIONS = tuple(name for name in (*OPTIONS, "device") if name not in (*_MARKS, "search"))


class FitThread(threading.Thread):
    """One run of the fitter.

    Attributes:
        composes: Whether it writes a new material.
        drafts: Whether its reports are about a shader that nobody else has yet.
        stopping: Set this to end it with its best so far.
    """

    def __init__(self, work: Callable[..., None], run: Callable[..., Fit], composes: bool) -> None:
        super().__init__(target=work, args=(self, run), name="shaderfit-fit")
        self.composes = self.drafts = composes
        self.stopping = False


class Workbench:
    """Every change makes a new ``state``. A fit runs on a thread of its own, and is one step of undo.

    Attributes:
        options: What fits pass to ``sf.fit``, besides the values, the locks and the marks.
        losses: The error after each improvement of the running or last fit.
        progress: The latest report of the running fit.
        failure: Why the last fit gave no result.
        saved: The state as it was last opened or saved.
        marked: The substance whose controls are pointed at, until one of them is changed.
        on_change: Called from the fit's thread after it has changed any of these.
    """

    def __init__(self, options: Mapping[str, Any] | None = None) -> None:
        self.options = _checked(options or {})
        self.losses: list[float] = []
        self.progress: Progress | None = None
        self.failure: str | None = None
        self.saved = State()
        self.marked: str | None = None
        self.on_change: Callable[[], None] = lambda: None
        # For the first target, whenever that comes.
        self._marks = {name: self.options.pop(name) for name in _MARKS if name in self.options}
        self._history = History(self.saved)
        self._pointed: str | None = None
        self._mutex = threading.RLock()
        self._job: FitThread | None = None
        self._jobs: list[FitThread] = []
        self._improved: Progress | None = None
        self._scene: tuple[tuple[Any, ...], Scene] | None = None

    @property
    def state(self) -> State:
        return self._history.present

    @property
    def title(self) -> str:
        shader, photo = self.state.shader, self.state.photo
        if shader is None or (self._job and self._job.composes):
            return "New material"
        return (self.state.is_material and photo and photo.title) or shader.name

    @property
    def aspect(self) -> float:
        width, height = self.state.resolution or (1, 1)
        return width / height

    @property
    def fitting(self) -> bool:
        return self._job is not None

    @property
    def drafting(self) -> bool:
        """Whether the running fit works on another shader than the state's, so that there are no controls."""
        return (job := self._job) is not None and job.drafts

    @property
    def draft(self) -> Progress | None:
        """The running fit's best, if only the fit can draw it."""
        best = self._improved
        is_lit = best is not None and best.solution.lighting is not None
        return best if is_lit or self.drafting or self.options.get("align") else None

    @property
    def has_seed(self) -> bool:
        seed = self.state.params.get("seed")
        return seed is not None and seed.kind in ("int", "uint") and not seed.shape and not self.drafting

    @property
    def can_undo(self) -> bool:
        return bool(self._history.past)

    @property
    def can_redo(self) -> bool:
        return bool(self._history.future)

    @property
    def fit_hint(self) -> str:
        state = self.state
        if state.composes:
            return "Write a new material for the photograph"
        return "Fit the unlocked controls" if state.is_material else "Search every unlocked parameter's range"

    @property
    def status(self) -> str:
        """A line about the running or the last fit."""
        progress, state = self.progress, self.state
        if job := self._job:
            doing = "stopping" if job.stopping else progress.stage if progress else "starting"
            return doing.capitalize() + (
                ": {} {:.2g}".format(*_error(progress.solution)) if progress else "..."
            )
        if self.failure:
            return self.failure
        if state.fit is None:
            return f"Target: {state.photo.title or 'the given image'}" if state.photo else ""
        if not state.is_fitted:
            return "Changed since the fit; Refine goes on from here"
        verdict = {"exact": "Exact match", "likeness": "A likeness", "failed": "No match"}[state.fit.status]
        return "{}: {} {:.2g}".format("Stopped" if state.fit.stopped else verdict, *_final_error(state.fit))

    def scene(self, size: Size, *, marking: bool = False) -> Scene | None:
        """The same object while the picture is the same. ``size`` serves where nothing else gives one.

        With ``marking``, the ``marked`` substance has the marker's colour.
        """
        state = self.state
        if state.shader is None or self.drafting:
            return None
        resolution = state.resolution or size
        last = None if self.fitting and not state.is_material else state.fit
        marked = self.marked if marking and f"{self.marked}_color" in state.params else None
        parts, kept = (state.shader, state.edits, last, marked), self._scene
        if kept is None or kept[1].resolution != resolution or list(map(id, parts)) != list(map(id, kept[0])):
            found = (None, None) if last is None else (last.placement, last.result.solution.lighting)
            values = {**state.values, f"{marked}_color": MARKER} if marked else state.values
            kept = self._scene = parts, Scene(state.shader, values, resolution, *found)
        return kept[1]

    def point_at(self, substance: str | None) -> None:
        if substance != self._pointed:
            self.marked = self._pointed = substance

    def is_unsaved(self, *, values_are_kept: bool = False) -> bool:
        """Whether closing would lose work. ``values_are_kept`` exempts the saved shader's values."""
        state, saved = self.state, self.saved
        marked = state.photo is not saved.photo and state.photo is not None and state.photo.is_marked
        if marked or self.drafting or state.discards > saved.discards:
            return True
        if state.shader is not saved.shader:
            return bool(state.edits)
        refitted = self.fitting or (state.fit is not None and state.fit is not saved.fit)
        return not values_are_kept and (refitted or not state.has_values_of(saved))

    def begin(self) -> None:
        """Take the present state as the start, which needs no saving and cannot be undone."""
        self.saved = self.state
        self._history = History(self.saved)

    def set(self, values: Mapping[str, Any], gesture: Hashable = None) -> None:
        """Change values by hand. Calls in a row with one ``gesture`` are one step, until ``end_gesture``."""
        self._change(lambda state: state.with_values(values), gesture)

    def reset(self, *names: str) -> None:
        self._change(
            lambda state: replace(state, edits={n: e for n, e in state.edits.items() if n not in names})
        )

    def reseed(self) -> None:
        param, seed = self.state.params["seed"], self.state.values["seed"]
        last = 2**31 - 1 if param.high is None else param.high
        self.set({"seed": seed + 1 if seed < last else int(param.low or 0)})

    def lock(self, names: Iterable[str], locked: bool) -> None:
        operation = frozenset.union if locked else frozenset.difference
        self._change(lambda state: replace(state, locked=operation(state.locked, names)))

    def set_tileable(self, tileable: bool) -> None:
        values = {TILEABLE: tileable} if self.state.has_tile_switch else {}
        self._change(lambda state: replace(state.with_values(values), tileable=tileable))

    def load_params(self, params: Any) -> None:
        """Take a mapping, a fit, or the path of a JSON file."""
        if (shader := self.state.shader) is None:
            raise ShaderfitError("values belong to a shader, so name or open one first")
        record = as_record(params, shader.params, shader.name)
        given, size = (params, None) if record is None else (record.params, record.size)
        values = plain_values(shader, given)
        values = {name: values[name] for name in given or () if name in values}
        self._change(lambda state: replace(state.with_values(values), size=size or state.size))

    def set_picture(self, sampler: str, path: Path) -> None:
        as_image(path)
        self.set({sampler: path})

    def set_target(self, target: Any) -> None:
        marks, self._marks = self._marks, {}
        photo, discards = Photo.read(target, **marks), self._discards
        self._change(lambda state: replace(state, photo=photo, fit=None, discards=discards))

    def mark(self, photo: Photo, gesture: Hashable = None) -> None:
        """Take the same photograph with other marks. Only a mask leaves the fit's placement right."""
        before = self.state.photo
        if before is not None and photo is not before:
            moved = (photo.crop, photo.corners) != (before.crop, before.corners)
            self._change(lambda state: replace(state, photo=photo, fit=None if moved else state.fit), gesture)

    def set_shader(self, shader: BaseShader | None, *, keep_values: bool = False) -> None:
        """With ``None``, the next fit composes a material."""
        fresh = State(shader, photo=self.state.photo, tileable=self.state.tileable, discards=self._discards)
        self._change(lambda state: replace(state, shader=shader) if keep_values else fresh)

    def reload(self, shader: BaseShader) -> None:
        """Take a newer version of the shader. Undo does not bring back text that is no longer in its file."""
        with self._mutex:
            self.abandon()
            older = self.state.shader

            def renewed(state: State) -> State:
                return replace(state, shader=shader) if state.shader is older else state

            self._history.rewrite(renewed)
            self.saved = renewed(self.saved)

    def open_fit(self, found: Fit, target: Any = None) -> None:
        """Go on from a fit, with its marks, locks and options, and its target unless another is given."""
        request, record, marks = found.result.request, found.as_record(), self._marks
        options, folder = request.options.keywords(), request.own[0].parent if request.own else None
        theirs = {"mask": request.mask, "crop": options["crop"], "corners": options["corners"]}
        photo = Photo.read(request.maps, folder, **theirs) if request.maps else None
        found.result.examine()  # Now, so that no frame waits for it.
        opened = State(
            found.shader, {}, locks_of(found), photo, found, photo, record.size, options.pop(TILEABLE)
        )
        # Saving may give a folder's copy of an image another name.
        images = {name: as_image(one) for name, one in request.samplers.items() if one.path in request.own}
        self._open(opened.with_values(plain_values(found.shader, record.params | images)))
        self.options |= {name: options[name] for name in _OPTIONS if name in options}
        if photo is None and target is not None:
            # Format 1 kept no target, so this is taken to be the one that it had.
            self._change(lambda state: replace(state, photo=Photo.read(target, **theirs | marks)))
        elif target is not None:
            self.set_target(target)
        elif photo is not None and marks:
            framing = {"crop": None, "corners": None} if marks.keys() - {"mask"} else {}
            self.mark(Photo.read(request.maps, folder, **theirs | framing | marks))
        if self.state.photo is not None:
            self._marks = {}

    def open_shader(self, shader: BaseShader, values: Mapping[str, Any]) -> None:
        """Go on from values that were saved with no target."""
        self._open(State(shader).with_values(plain_values(shader, values)))

    def blend(self, over: Blendable) -> None:
        """Lay a material over the present one. The blend keeps its size, but is a fit of no photograph."""
        state, discards = self.state, self._discards
        if not isinstance(state.shader, Shader):
            raise ShaderfitError("only a GLSL shader can be blended")
        both = {"under": (state.shader, Record(dict(state.values))), "over": material_of(over, "over")}
        shader = blended(both["under"], both["over"])
        # As edits, they make it work that is not saved yet, and they hold the samplers' images.
        given = {f"{role}_{name}": one for role in both for name, one in both[role][1].params.items()}
        values = plain_values(shader, {name: given[name] for name in given.keys() & shader.params})
        self._change(lambda _: State(shader, size=state.resolution, discards=discards).with_values(values))

    def undo(self) -> None:
        self._travel(self._history.undo)

    def redo(self) -> None:
        self._travel(self._history.redo)

    def end_gesture(self) -> None:
        with self._mutex:
            if self._job is None:
                self._history.end_gesture()

    def keywords(self, state: State) -> dict[str, Any]:
        """What ``sf.fit`` is told of the options and of the marks on the photograph."""
        return {**self.options, **(state.photo.marks if state.photo else {}), TILEABLE: state.tiles}

    def start_fit(self, *, search: bool) -> None:
        """Begin to fit from the present values or, where ``state.composes``, to write a new material."""
        with self._mutex:
            self.abandon()
            state = self.state
            if state.photo is None:
                raise ShaderfitError("there is no target to fit; give one to explore(shader, target)")
            options = {**self.keywords(state), "target": state.photo.source, "progress": False}
            run: Callable[..., Fit] = partial(fit, "material")
            if not (composes := state.shader is None or (search and state.composes)):
                options |= {"shader": state.shader, "search": search}
                options |= {"init": dict(state.values), "fixed": sorted(state.locked)}
                # Refining starts from the last fit's placement and lighting, as well as from the values.
                run = (
                    state.fit.refine if state.fit and state.fit.shader is state.shader and not search else fit
                )
            self.losses = []
            job = self._job = FitThread(self._work, partial(run, **options), composes)
            self._jobs = [*(other for other in self._jobs if other.is_alive()), job]
            job.start()

    def stop_fit(self) -> None:
        """Ask the fit to end with its best so far."""
        if job := self._job:
            job.stopping = True

    def abandon(self) -> None:
        """End any fit, and keep the values as they are now."""
        with self._mutex:
            self.stop_fit()
            self._job = self.progress = self._improved = self.failure = None

    def close(self) -> None:
        self.abandon()
        self.wait()

    def wait(self) -> None:
        """Return when no fit is running."""
        for job in self._jobs:
            job.join()

    @property
    def _discards(self) -> int:
        """``State.discards`` for a state that takes the place of the present work."""
        return self.state.discards + self.is_unsaved()

    def _open(self, opened: State) -> None:
        discards = self._discards
        self._change(lambda _: replace(opened, discards=discards))
        self.saved, self.losses = replace(opened, discards=self.saved.discards), []

    def _change(self, change: Callable[[State], State], gesture: Hashable = None) -> None:
        """A change by hand ends a running fit, which would otherwise undo it."""
        with self._mutex:
            self.abandon()
            self.marked = None
            self._history.advance(change(self.state), gesture)
            if self.state.fit is None:
                self.losses = []

    def _travel(self, step: Callable[[], None]) -> None:
        with self._mutex:
            self.abandon()
            before = self.state.fit
            step()
            if self.state.fit is not before or before is None:
                self.losses = []

    def _work(self, job: FitThread, run: Callable[..., Fit]) -> None:
        outcome: Fit | str = "the fit was interrupted"
        try:
            found = run(callback=partial(self._report, job))
            found.result.examine()  # Here, since it takes longer than a frame should.
            outcome = found
        except ShaderfitError as error:
            outcome = str(error)
        except Exception as error:
            outcome = f"the fit failed unexpectedly: {error!r}"
            raise
        finally:
            self._finish(job, outcome)

    def _report(self, job: FitThread, progress: Progress) -> bool:
        """Returns whether the fit is to stop."""
        with self._mutex:
            if job is not self._job:
                return True
            state, before = self.state, self._improved
            # A shader that declares no parameter comes back with its inline numbers as some.
            job.drafts |= not progress.params.keys() <= state.params.keys()
            if before is None or (progress.mse, progress.params) != (before.mse, before.params):
                name, error = _error(progress.solution)
                alike = before is not None and _error(before.solution)[0] == name
                self._improved, self.losses = progress, [*(self.losses if alike else ()), error]
                if not job.drafts:
                    free = {name: progress.params[name] for name in progress.params.keys() - state.locked}
                    self._history.advance(state.with_values(free), job)
            self.progress = progress
        self.on_change()
        # Python waits for this thread before it exits.
        return job.stopping or not threading.main_thread().is_alive()

    def _finish(self, job: FitThread, found: Fit | str) -> None:
        with self._mutex:
            if job is self._job:
                if isinstance(found, Fit):
                    state = self.state
                    state = replace(state, edits={}, locked=frozenset()) if job.composes else state
                    state = replace(state, shader=found.shader, fit=found, fitted_to=state.photo)
                    self._history.advance(state.with_values(found.params), job)
                    # A material's last loss is measured on all of it, and is no part of its drafts' curve.
                    if _final_error(found)[0] == "MSE":
                        self.losses = [*self.losses, found.mse]
                self.abandon()
                self.failure = found if isinstance(found, str) else None
        self.on_change()


def _error(solution: Solution) -> tuple[str, float]:
    """The figure to show, and its name. A composed material's MSE says nothing about how good it is."""
    for name in ("perceptual", "texture") if solution.shader.name == "material" else ():
        if name in solution.errors:
            return f"{name} loss", solution.errors[name]
    return "MSE", solution.mse


def _final_error(found: Fit) -> tuple[str, float]:
    return _error(replace(found.result.solution, mse=found.mse, errors=found.result.errors))


def _checked(options: Mapping[str, Any]) -> dict[str, Any]:
    known = (*_MARKS, *_OPTIONS)
    for name in options:
        if name not in known:
            hint = suggestion(name, known) or f"; the options are {', '.join(known)}"
            raise ShaderfitError(f"no option named '{name}'{hint}")
    Options.of({name: options[name] for name in options.keys() & OPTIONS})
    return {name: value for name, value in options.items() if value is not None and name != TILEABLE}
