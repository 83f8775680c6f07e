"""One run of the fitter, on a thread of its own."""

import threading
from collections.abc import Callable

from ..core.errors import ShaderfitError
from ..fitting.monitor import Progress
from ..workflow.result import Fit


class Job:
    """``run`` takes a ``callback``. ``finish`` gets the fit, or the reason why there is none.

    Attributes:
        composes: Whether it writes a new material.
        drafts: Whether its reports are about a shader that nobody else has yet.
        stopping: Set this to end it with its best so far.
    """

    def __init__(
        self,
        run: Callable[..., Fit],
        report: Callable[["Job", Progress], None],
        finish: Callable[["Job", Fit | str], None],
        *,
        composes: bool,
    ) -> None:
        self.composes = self.drafts = composes
        self.stopping = False
        self._report, self._finish = report, finish
        self._thread = threading.Thread(target=self._work, args=(run,), name="shaderfit-fit")

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    def start(self) -> None:
        self._thread.start()

    def wait(self) -> None:
        self._thread.join()

    def _callback(self, progress: Progress) -> bool:
        self._report(self, progress)
        # Python waits for this thread before it exits.
        return self.stopping or not threading.main_thread().is_alive()

    def _work(self, run: Callable[..., Fit]) -> None:
        outcome: Fit | str = "the fit was interrupted"
        try:
            found = run(callback=self._callback)
            _ = found.notes, found.mse  # Worked out here, since they take longer than a frame should.
            outcome = found
        except ShaderfitError as error:
            outcome = str(error)
        except Exception as error:
            outcome = f"the fit failed unexpectedly: {error!r}"
            raise
        finally:
            self._finish(self, outcome)
