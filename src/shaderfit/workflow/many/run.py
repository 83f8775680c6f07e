"""`fit_many`."""

import inspect
import pickle
from collections.abc import Generator, Iterable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Executor, Future, wait
from contextlib import ExitStack, closing
from os import PathLike
from pathlib import Path
from typing import Any

from tqdm.auto import tqdm

from ...core.errors import ShaderfitError, is_out_of_memory, suggestion
from ...fitting.arguments import MATERIAL, check_arguments
from ...io.files import StrPath, as_path, check_outputs, read_bytes
from ...io.images import as_image
from ...io.record import FILES
from ...shader import Shader, load
from ..api import fit
from . import executors, folders, summary
from .fingerprint import fingerprint
from .outcome import Outcome
from .task import Result, fit_bytes

# How much may wait for a worker: enough to keep a cluster busy, without reading a whole archive into memory.
_AHEAD_BYTES = 512 << 20
_AHEAD_IMAGES = 512
_MAX_FILE_BYTES = 4 << 30


def fit_many(
    shader: Any,
    images: StrPath | Iterable[StrPath],
    out: StrPath,
    *,
    jobs: int = 1,
    executor: Executor | None = None,
    redo: bool = False,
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
        progress: Show a bar; by default, only on a terminal.
        options: Those of `fit`, for every image.

    Returns:
        One `Outcome` for each image, in the order given, with a folder's images sorted by name.
    """
    if isinstance(shader, str | PathLike) and shader != MATERIAL:
        shader = load(shader)
    out = as_path(out, "out")
    options, others = _with_images_read(_with_defaults(options))
    _check(shader, jobs, executor, options)
    given = [images] if isinstance(images, str | PathLike) or not isinstance(images, Iterable) else images
    paths = folders.find_images([as_path(image, "each image") for image in given], out, others)
    others += shader._compiled.files if isinstance(shader, Shader) else ()
    check_outputs([out / summary.TABLE, out / summary.SHEET], [*paths, *others])
    items = folders.plan(paths, out, fingerprint(shader, {**options, "callback": None}))
    check_outputs([item.folder / name for item in items for name in FILES], [*paths, *others])

    done = {item: outcome for item in items if not redo and (outcome := item.finished())}
    todo = [item for item in items if item not in done]
    with ExitStack() as stack:
        # Also after Ctrl-C, so that the summary always describes what is on disk.
        stack.callback(lambda: _summarise([done[item] for item in items if item in done], out))
        if executor is None:
            count = min(jobs, len(todo))
            executor = stack.enter_context(
                executors.Processes(count) if jobs > 1 and todo else executors.Here()
            )
        elif hasattr(executor, "get_executor"):
            executor = executor.get_executor(pure=False)
        hidden = None if progress is None else not progress
        bar = stack.enter_context(tqdm(total=len(items), initial=len(done), unit="image", disable=hidden))
        for item, outcome in stack.enter_context(closing(_run(executor, shader, todo, options))):
            done[item] = outcome
            bar.set_postfix_str(f"{item.path.name}: {outcome.status}", refresh=False)
            bar.update()
    return [done[item] for item in items]


def _run(
    executor: Executor, shader: Any, todo: list[folders.Item], options: dict[str, Any]
) -> Generator[tuple[folders.Item, Outcome], None, None]:
    running: dict[Future[Result], tuple[folders.Item, int]] = {}

    def collect(timeout: float | None) -> Iterator[tuple[folders.Item, Outcome]]:
        for future in wait(running, timeout, FIRST_COMPLETED).done:
            item, _ = running.pop(future)
            try:
                result = future.result()
            except Exception as error:
                yield item, item.error(_explain(error))
            else:
                yield item, item.store(result.files, result.status, result.mse)

    try:
        for item in todo:
            try:
                data = read_bytes(item.path, _MAX_FILE_BYTES)
                running[executor.submit(fit_bytes, shader, str(item.path), data, options)] = item, len(data)
            except Exception as error:  # Each kind of executor has its own error for having been closed.
                yield item, item.error(_explain(error))
            yield from collect(0)
            while len(running) >= _AHEAD_IMAGES or (
                len(running) > 1 and sum(size for _, size in running.values()) > _AHEAD_BYTES
            ):
                yield from collect(None)
        while running:
            yield from collect(None)
    finally:
        for future in running:
            future.cancel()


def _explain(error: BaseException) -> str:
    if isinstance(error, ShaderfitError):
        return str(error)
    if is_out_of_memory(error):
        return "not enough memory: use a smaller image, or fit fewer at once"
    if isinstance(error, CancelledError):
        return "its fit was cancelled: the executor or the scheduler stopped"
    if isinstance(error, BrokenExecutor):
        return (
            "its worker process died: it was killed or ran out of memory, "
            'or a script calls fit_many outside if __name__ == "__main__"'
        )
    return f"{type(error).__name__}: {error}"


def _summarise(outcomes: list[Outcome], out: Path) -> None:
    if outcomes:
        summary.write_table(outcomes, out)
        summary.write_sheets(outcomes, out)


def _check(shader: Any, jobs: int, executor: object, options: dict[str, Any]) -> None:
    """Fail once, at the start, for what would fail every image."""
    if not isinstance(jobs, int) or jobs < 1:
        raise ShaderfitError(f"jobs must be a whole number of at least 1, not {jobs!r}")
    if executor is not None and (jobs != 1 or not hasattr(executor, "submit")):
        raise ShaderfitError("executor must be a concurrent.futures executor, and takes the place of jobs")
    # The workers' devices are not this machine's to judge.
    unchecked = {"mask"} if executor is None else {"mask", "device"}
    check_arguments(shader, **{name: options[name] for name in options.keys() - unchecked})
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


def _with_images_read(options: dict[str, Any]) -> tuple[dict[str, Any], list[Path]]:
    """The options with the mask and samplers as arrays, which travel to any worker; and the files read."""
    paths = []

    def read(value: Any, name: str) -> Any:
        if not isinstance(value, str | PathLike):
            return value
        paths.append(Path(value))
        return as_image(value, name).movedim(-3, -1).numpy()

    options = {**options, "mask": read(options["mask"], "mask")}
    for option in ("init", "fixed"):
        if isinstance(options[option], Mapping):
            options[option] = {name: read(value, name) for name, value in options[option].items()}
    return options, paths
