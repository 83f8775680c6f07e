"""Undo and redo over states that never change."""

from collections import deque
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

T = TypeVar("T")

# A brush stroke keeps a mask of up to a megabyte, so this also bounds the memory.
_MOST_STEPS = 200


class History(Generic[T]):
    """The present state, and those before and after it."""

    def __init__(self, present: T) -> None:
        self.present = present
        self.past: deque[T] = deque(maxlen=_MOST_STEPS)
        self.future: deque[T] = deque()
        self._gesture: Hashable = None

    def advance(self, state: T, gesture: Hashable = None) -> None:
        """Changes in a row that name the same ``gesture``, as those of one drag do, are one step."""
        if gesture is None or gesture != self._gesture:
            self.past.append(self.present)
        self.future.clear()
        self.present, self._gesture = state, gesture

    def end_gesture(self) -> None:
        self._gesture = None

    def undo(self) -> None:
        self._move(self.past, self.future)

    def redo(self) -> None:
        self._move(self.future, self.past)

    def rewrite(self, change: Callable[[T], T]) -> None:
        """Apply to every state a change that is not to be undone."""
        self.present = change(self.present)
        for states in (self.past, self.future):
            for _ in range(len(states)):
                states.append(change(states.popleft()))

    def _move(self, source: deque[T], sink: deque[T]) -> None:
        if source:
            sink.append(self.present)
            self.present, self._gesture = source.pop(), None
