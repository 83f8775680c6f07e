"""A cache that keeps nothing alive."""

from collections.abc import Hashable
from weakref import ref

_FIRST_SWEEP = 4096


class WeakCache[Value]:
    """Unlike a ``WeakValueDictionary``, it runs no code when a value dies, where Python would swallow Ctrl-C.

    Dead entries are swept out whenever the cache has doubled. Callers lock ``put`` if threads share it.
    """

    def __init__(self) -> None:
        self._entries: dict[Hashable, ref[Value]] = {}
        self._limit = _FIRST_SWEEP

    def get(self, key: Hashable) -> Value | None:
        entry = self._entries.get(key)
        return None if entry is None else entry()

    def put(self, key: Hashable, value: Value) -> Value:
        if len(self._entries) > self._limit:
            self._entries = {key: entry for key, entry in self._entries.items() if entry() is not None}
            self._limit = max(_FIRST_SWEEP, 2 * len(self._entries))
        self._entries[key] = ref(value)
        return value
