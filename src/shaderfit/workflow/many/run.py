"""`fit_many`."""

import os
import pickle
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Executor, Future, wait
from contextlib import ExitStack, closing
from dataclasses import replace
from os import PathLike
from typing import Any

import torch
from tqdm.auto import tqdm

from ...core.errors import ShaderfitError, is_out_of_memory
from ...fitting import arguments
from ...fitting.losses.network import has_network
from ...io.files import StrPath, as_path
from ...io.images import Encoded, as_image
from ...io.images.sets import MapSet, group
from ...io.interrupts import never_lost
from ...io.record import is_within
from .. import saving
from ..request import Request, snapshots
from ..running import run
from . import executors, folders, summary
from .fingerprint import fingerprint
from .summary import Outcome

# How much may wait for a worker: enough to keep a cluster busy, without reading a whole archive into memory.
_AHEAD_BYTES = 512 << 20
_AHEAD_IMAGES = 512
# On Windows, a wait with no end is deaf to Ctrl-C.
_WAIT_SECONDS = 0.2

Files = dict[str, bytes]
# What every image's fit has in common: the request, and any callback.
Task = tuple[Request, Callable[..., Any] | None]


def fit_many(
    shader: Any,
    images: StrPath | Iterable[StrPath],
    out: StrPath,
    *,
    jobs: int = 1,
    executor: Executor | None = None,
    redo: bool = False,
    sets: bool = False,
    force: bool = False,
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
        force: Also replace files that no fit wrote, or that were edited since.
        progress: Show a bar; by default, only on a terminal.
        options: Those of `fit`, for every image.

    Returns:
        One `Outcome` for each image, in the order given, with a folder's images sorted by name.
    """
    out, callback = as_path(out, "out"), options.pop("callback", None)
    request = Request.of(shader, {}, **options)
    _check((request, callback), jobs, executor)
    given = [images] if isinstance(images, str | PathLike) or not isinstance(images, Iterable) else images
    paths = folders.find_images([as_path(image, "each image") for image in given], out, request.files)
    # Only an input that lies below ``out`` can be in the way of a result, and each write checks them all.
    inputs = [path for path in (*paths, *request.files) if is_within(path, out) or os.path.islink(path)]
    targets, unused = group(paths) if sets else ([MapSet(path.stem, {"color": path}) for path in paths], {})
    for path, reason in unused.items():
        warnings.warn(f"{path} is passed over: {reason}", stacklevel=2)
    settings = {name: getattr(request, name) for name in ("composes", "start", "fixed", "mask")}
    settings |= {**request.options.keywords(), "device": str(request.device)}
    items = folders.plan(targets, out, fingerprint(request.shader, settings))
    records = {item: record for item in items if not redo and (record := item.finished())}
    if any(one.data.get("without_weights") for one in records.values()) and has_network(torch.device("cpu")):
        records = {item: one for item, one in records.items() if not one.data.get("without_weights")}
    done = {item: item.outcome(record, reused=True) for item, record in records.items()}
    todo = [item for item in items if item not in done]
    summary.check(len(items), out, inputs, force)
    for item in todo:
        item.check(request, inputs, force)

    def summarise() -> None:
        if done:
            summary.write([done[item] for item in items if item in done], out, inputs, force)

    with never_lost(), ExitStack() as stack:
        # Also after Ctrl-C, so that the summary always describes what is on disk.
        stack.callback(summarise)
        if executor is None:
            count = min(jobs, len(todo))
            executor = stack.enter_context(
                executors.Processes(count) if jobs > 1 and todo else executors.Here()
            )
        elif hasattr(executor, "get_executor"):
            executor = executor.get_executor(pure=False)
        hidden = None if progress is None else not progress
        bar = stack.enter_context(tqdm(total=len(items), initial=len(done), unit="image", disable=hidden))
        for item, files in stack.enter_context(closing(_run(executor, (request, callback), todo))):
            try:
                if isinstance(files, Exception):
                    raise ShaderfitError(_explain(files))
                records[item] = item.store(files, request, inputs, force)
                done[item] = item.outcome(records[item])
            except ShaderfitError as error:
                done[item] = Outcome(item.path, item.folder, "error", str(error))
            bar.set_postfix_str(f"{item.path.name}: {done[item].status}", refresh=False)
            bar.update()
    if count := sum(bool(record.data.get("without_weights")) for record in records.values()):
        warnings.warn(
            f"{count} of the materials were composed without the network's weights, and are less faithful; "
            "their fit.json says why. Run this again once the weights can be had, and they are redone.",
            stacklevel=2,
        )
    return [done[item] for item in items]


def _fit_files(task: Task, maps: dict[str, Encoded]) -> Files:
    """One image's fit, as a worker runs it. Bytes go in and bytes come out, so it needs no shared disk."""
    result = run(replace(task[0], maps=snapshots(maps)), task[1], progress=False)
    if result.stopped == "interrupt":
        raise KeyboardInterrupt
    result.examine()
    return saving.with_record(result, saving.contents(result, lit=True))


def _run(
    executor: Executor, task: Task, todo: list[folders.Item]
) -> Generator[tuple[folders.Item, Files | Exception]]:
    """When a worker dies, Dask blames every task that it held. Each of those gets another try, alone."""
    blamed = []
    with closing(_submit(executor, task, todo)) as results:
        for item, result in results:
            if _is_killed_worker(result) and len(todo) > 1:
                blamed.append(item)
            else:
                yield item, result
    for item in blamed:
        yield from _submit(executor, task, [item])


def _submit(
    executor: Executor, task: Task, todo: list[folders.Item]
) -> Generator[tuple[folders.Item, Files | Exception]]:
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
                running[executor.submit(_fit_files, task, maps)] = item, size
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


def _check(task: Task, jobs: int, executor: object) -> None:
    """Fail once, at the start, for what would fail every image."""
    if not isinstance(jobs, int) or jobs < 1:
        raise ShaderfitError(f"jobs must be a whole number of at least 1, not {jobs!r}")
    if executor is not None and (jobs != 1 or not hasattr(executor, "submit")):
        raise ShaderfitError("executor must be a concurrent.futures executor, and takes the place of jobs")
    # The workers' devices are not this machine's to judge.
    request = task[0] if executor is None else replace(task[0], device="cpu")
    request.space() if request.shader else request.torch_device()
    if request.mask is not None:
        as_image(request.mask)
    if task[1] is not None:
        arguments.function("callback", task[1])
    if jobs > 1:
        try:
            pickle.dumps(task)
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            advice = "define functions at the top level of a module, or use jobs=1"
            raise ShaderfitError(f"the fit cannot be sent to other processes ({error}); {advice}") from None
