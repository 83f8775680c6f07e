"""The thread that keeps the cost of computed pictures out of the window's frames."""

import threading
from collections.abc import Callable, Hashable

from ...core.errors import ShaderfitError
from ..pictures import Picture


class Painter:
    """Computes one picture at a time. Asked while busy, it does nothing: the next frame asks again.

    Attributes:
        done: The key of the last request that finished, and its picture or the reason why there is none.
    """

    def __init__(self, on_done: Callable[[], None]) -> None:
        self.done: tuple[Hashable, Picture | str] | None = None
        self._on_done = on_done
        self._thread: threading.Thread | None = None
        self.busy = False

    def request(self, key: Hashable, paint: Callable[[], Picture]) -> None:
        if not self.busy and (self.done is None or self.done[0] != key):
            self.busy = True
            self._thread = threading.Thread(target=self._run, args=(key, paint), name="shaderfit-painter")
            self._thread.start()

    def wait(self) -> None:
        if self._thread is not None:
            self._thread.join()

    def _run(self, key: Hashable, paint: Callable[[], Picture]) -> None:
        try:
            self.done = key, paint()
        except ShaderfitError as error:
            self.done = key, str(error)
        except Exception as error:
            # A hand-written shader may raise anything, and the window must survive it.
            self.done = key, f"{type(error).__name__}: {error}"
        self.busy = False
        self._on_done()
