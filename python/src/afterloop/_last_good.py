"""The last good answers of one kind of read."""

from collections import OrderedDict
from typing import Generic, TypeVar

T = TypeVar("T")

REMEMBERED_ANSWERS = 1000


class LastGood(Generic[T]):
    """Only the worker writes, and `get` is one lookup, so there is no lock for a fork to copy."""

    def __init__(self) -> None:
        self._answers: OrderedDict[bytes, tuple[float, T]] = OrderedDict()

    def __contains__(self, key: bytes) -> bool:
        return key in self._answers

    def get(self, key: bytes, default: T) -> T:
        return self._answers.get(key, (0, default))[1]

    def put(self, key: bytes, answer: T, asked_at: float) -> None:
        """A late answer does not replace that of a newer read."""
        if key in self._answers and self._answers[key][0] > asked_at:
            return
        self._answers[key] = (asked_at, answer)
        self._answers.move_to_end(key)
        if len(self._answers) > REMEMBERED_ANSWERS:
            self._answers.popitem(last=False)
