"""`fit_many`."""

import inspect
import os
import pickle
from collections.abc import Generator, Iterable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Executor, Future, wait
from contextlib import ExitStack, closing
from os import PathLike
from pathlib import Path
from typing import Any

from tqdm.auto import tqdm

from ...core.errors import ShaderfitError, is_out_of_memory, suggestion
from ...fitting.arguments import MATERIAL, check_arguments, resolved_shader
from ...io.files import StrPath, as_path, check_outputs
from ...io.images import Encoded, as_image, snapshot
from ...io.images.sets import MapSet, group
from ...io.interrupts import never_lost
from ...io.record import FILES, as_record
from ...shader import Shader
from ..api import fit
from . import executors, folders, summary
from .fingerprint import fingerprint
from .outcome import Outcome
from .task import fit_bytes

# How much may wait for a worker: enough to keep a cluster busy, without reading a whole archive into memory.
_AHEAD_BYTES = 512 << 20
_AHEAD_IMAGES = 512
# On Windows, a wait with no end is deaf to Ctrl-C.
_WAIT_SECONDS = 0.2
# Options that version 0.1.0 lacked. At their defaults they stay out of the fingerprint, so its results hold.
_LATER_OPTIONS = {"corners": None, "alpha": "mask"}

Files = dict[str, bytes]


def fit_many(
    shader: Any,
    images: StrPath | Iterable[StrPath],
    out: StrPath,
    *,
    jobs: int = 1,
    executor: Executor | None = None,
    redo: bool = False,
    sets: bool = False,
    progress: bool | None = None,
    **options: Any,
) -> list[Outcome]:
    """Fit each image into a folder of its own under ``out``, with summary.csv and contact-sheet.png.

    An image that cannot be fitted gets the status ``"error"``, and the rest go on. One that an earlier run
    finished with the same bytes, shader and options is not fitted again.

    Args:
        shader: What `fit` takes.
        images: Files, patterns such as ``*.jpg``, and folders to search with all that lies below them.
        jobs: How many processes to start. As with ``multiprocessing``, a script that asks for more than one
            must call this under ``if __name__ == "__main__":``.
        executor: Any ``concurrent.futures`` executor or Dask client, in place of ``jobs``. It is left open.
        redo: Fit finished images too.
        sets: Files whose names make them maps of one material, as ambientCG's and Poly Haven's do, are
            one target.
        progress: Show a bar; by default, only on a terminal.
        options: Those of `fit`, for every image.

    Returns:
        One `Outcome` for each image, in the order given, with a folder's images sorted by name.
    """
    out = as_path(out, "out")
    shader, options, others = _portable(shader, _with_defaults(options))
    _check(shader, jobs, executor, options)
    given = [images] if isinstance(images, str | PathLike) or not isinstance(images, Iterable) else images
    paths = folders.find_images([as_path(image, "each image") for image in given], out, others)
    inputs = [*paths, *others]
    pages = [out / path.name for path in inputs if summary.is_summary(path.name)]
    check_outputs([out / summary.TABLE, out / summary.SHEET, *pages], inputs)
    targets = group(paths) if sets else [MapSet(path.stem, {"color": path}) for path in paths]
    items = folders.plan(targets, out, fingerprint(shader, _described(options)))
    check_outputs([item.folder / name for item in items for name in FILES], inputs)

    done = {item: outcome for item in items if not redo and (outcome := item.finished())}
    todo = [item for item in items if item not in done]
    # Only an input that lies below ``out`` can be in the way of a result, and each write checks them all.
    below = Path(os.path.realpath(out))
    near = [path for path in inputs if Path(os.path.realpath(path)).is_relative_to(below)]
    with never_lost(), ExitStack() as stack:
        # Also after Ctrl-C, so that the summary always describes what is on disk.
        stack.callback(lambda: _summarise([done[item] for item in items if item in done], out, inputs))
        if executor is None:
            count = min(jobs, len(todo))
            executor = stack.enter_context(
                executors.Processes(count) if jobs > 1 and todo else executors.Here()
            )
        elif hasattr(executor, "get_executor"):
            executor = executor.get_executor(pure=False)
        hidden = None if progress is None else not progress
        bar = stack.enter_context(tqdm(total=len(items), initial=len(done), unit="image", disable=hidden))
        for item, result in stack.enter_context(closing(_run(executor, shader, todo, options))):
            done[item] = (
                item.store(result, near) if isinstance(result, dict) else item.error(_explain(result))
            )
            bar.set_postfix_str(f"{item.path.name}: {done[item].status}", refresh=False)
            bar.update()
    return [done[item] for item in items]


def _run(
    executor: Executor, shader: Any, todo: list[folders.Item], options: dict[str, Any]
) -> Generator[tuple[folders.Item, Files | Exception], None, None]:
    """When a worker dies, Dask blames every task that it held. Each of those gets another try, alone."""
    blamed = []
    with closing(_submit(executor, shader, todo, options)) as results:
        for item, result in results:
            if _is_killed_worker(result) and len(todo) > 1:
                blamed.append(item)
            else:
                yield item, result
    for item in blamed:
        yield from _submit(executor, shader, [item], options)


def _submit(
    executor: Executor, shader: Any, todo: list[folders.Item], options: dict[str, Any]
) -> Generator[tuple[folders.Item, Files | Exception], None, None]:
    running: dict[Future[Files], tuple[folders.Item, int]] = {}

    def collect(timeout: float) -> Iterator[tuple[folders.Item, Files | Exception]]:
        for future in wait(running, timeout, FIRST_COMPLETED).done:
            item, _ = running.pop(future)
            try:
                files = future.result()
            except Exception as error:
                yield item, error
            else:
                yield item, files

    try:
        for item in todo:
            try:
                maps = {name: Encoded.read(path) for name, path in item.maps.items()}
                size = sum(len(image.content) for image in maps.values())
                running[executor.submit(fit_bytes, shader, maps, options)] = item, size
            except Exception as error:  # Each kind of executor has its own error for having been closed.
                yield item, error
            yield from collect(0)
            while len(running) >= _AHEAD_IMAGES or (
                len(running) > 1 and sum(size for _, size in running.values()) > _AHEAD_BYTES
            ):
                yield from collect(_WAIT_SECONDS)
        while running:
            yield from collect(_WAIT_SECONDS)
    finally:
        for future in running:
            future.cancel()


def _is_killed_worker(error: object) -> bool:
    """By name, since Dask is optional."""
    return type(error).__name__ == "KilledWorker"


def _explain(error: BaseException) -> str:
    if isinstance(error, ShaderfitError):
        return str(error)
    if is_out_of_memory(error):
        return "not enough memory: use a smaller image, or fit fewer at once"
    if isinstance(error, CancelledError):
        return "its fit was cancelled: the executor or the scheduler stopped"
    if _is_killed_worker(error):
        return "it killed each worker that tried it, probably by running out of memory"
    if isinstance(error, BrokenExecutor):
        return (
            "its worker process died: it was killed or ran out of memory, "
            'or a script calls fit_many outside if __name__ == "__main__"'
        )
    return f"{type(error).__name__}: {error}"


def _summarise(outcomes: list[Outcome], out: Path, inputs: list[Path]) -> None:
    if outcomes:
        summary.write(outcomes, out, inputs)


def _described(options: dict[str, Any]) -> dict[str, Any]:
    unset = {name for name, default in _LATER_OPTIONS.items() if str(options[name]) == str(default)}
    return {**{name: options[name] for name in options.keys() - unset}, "callback": None}


def _check(shader: Any, jobs: int, executor: object, options: dict[str, Any]) -> None:
    """Fail once, at the start, for what would fail every image."""
    if not isinstance(jobs, int) or jobs < 1:
        raise ShaderfitError(f"jobs must be a whole number of at least 1, not {jobs!r}")
    if executor is not None and (jobs != 1 or not hasattr(executor, "submit")):
        raise ShaderfitError("executor must be a concurrent.futures executor, and takes the place of jobs")
    # The workers' devices are not this machine's to judge.
    here = {**options, "device": options["device"] if executor is None else "cpu"}
    check_arguments(shader, **{name: value for name, value in here.items() if name != "mask"})
    if jobs > 1:
        try:
            pickle.dumps((shader, options))
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            advice = "define functions at the top level of a module, or use jobs=1"
            raise ShaderfitError(f"the fit cannot be sent to other processes ({error}); {advice}") from None


def _with_defaults(options: dict[str, Any]) -> dict[str, Any]:
    """Every option of `fit`, so that leaving one out and giving its default are the same run."""
    parameters = inspect.signature(fit).parameters
    known = [name for name in parameters if name not in ("shader", "target", "progress")]
    for name in options.keys() - known:
        raise ShaderfitError(f"fit has no option named '{name}'{suggestion(name, known)}")
    return {name: options.get(name, parameters[name].default) for name in known}


def _portable(shader: Any, options: dict[str, Any]) -> tuple[Any, dict[str, Any], list[Path]]:
    """The shader and the options with every file read, so that they travel to any worker; and those files."""
    files: list[Path] = []
    options = dict(options)

    def read(value: Any, name: str) -> Encoded:
        image = snapshot(value, name)
        as_image(image)  # A damaged one fails now, and once.
        files.extend([] if image.path is None else [image.path])
        return image

    if options["mask"] is not None:
        options["mask"] = read(options["mask"], "mask")
    if shader is None or (isinstance(shader, str) and shader == MATERIAL):
        return shader, options, files
    shader, saved = resolved_shader(shader)
    files += [*saved.files, *(shader.engine.compiled.files if isinstance(shader, Shader) else ())]
    if record := as_record(options["init"], shader.params, shader.name):
        options["init"] = record.params or None
        files += record.files
    if saved.params and isinstance(options["init"], Mapping | None):
        options["init"] = {**saved.params, **(options["init"] or {})}
    samplers = {name for name, param in shader.params.items() if param.kind == "sampler"}
    for option in ("init", "fixed"):
        if isinstance(options[option], Mapping):
            options[option] = {
                name: read(value, f"'{name}'") if name in samplers and value is not None else value
                for name, value in options[option].items()
            }
    return shader, options, files
