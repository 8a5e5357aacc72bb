"""Finds by trial which extents of the example inputs may vary, and how."""

from collections.abc import Callable, Sequence
from typing import Any

from opfuzz.tracing.reference import Shape

#: An input's position, and one of its axes.
Place = tuple[int, int]
_MOST_STEPS = 16


class Extents:
    def __init__(
        self, shapes: Sequence[Shape], varied: int, takes: Callable[[Sequence[Shape]], bool]
    ) -> None:
        """Only the first `varied` shapes may change. `takes` says whether shapes trace."""
        self._shapes, self._takes = shapes, takes
        self._terms = [[str(extent) for extent in shape] for shape in shapes]
        #: The manifest's `dims`.
        self.limits: dict[str, Any] = {}
        self._named = 0
        for extent, places in self._by_extent(varied).items():
            leading = [place for place in places if place[1] == 0]
            # A batch may equal a fixed extent by chance.
            if extent > 1 and not self._vary(extent, places) and 0 < len(leading) < len(places):
                self._vary(extent, leading)

    @property
    def patterns(self) -> list[str]:
        return [", ".join(terms) for terms in self._terms]

    def _by_extent(self, count: int) -> dict[int, list[Place]]:
        groups: dict[int, list[Place]] = {}
        for position, shape in enumerate(self._shapes[:count]):
            for axis, extent in enumerate(shape):
                groups.setdefault(extent, []).append((position, axis))
        return groups

    def _vary(self, extent: int, places: Sequence[Place]) -> bool:
        def takes(*wanted: int) -> bool:
            return all(self._takes(self._changed(places, each)) for each in wanted)

        for step in (step for step in range(1, min(extent, 256) + 1) if extent % step == 0):
            count = extent // step
            # Two changes, since a pooling's floor may hide one.
            grows = takes(extent + step, 2 * extent + step)
            if not (grows or (count > 3 and takes(extent - step, count // 2 * step))):
                continue
            name = f"d{self._named}"
            self._named += 1
            for position, axis in places:
                self._terms[position][axis] = name if step == 1 else f"{step}*{name}"
            least = next((n for n in range(1, min(count, _MOST_STEPS)) if takes(n * step)), count)
            if least > 1:
                self.limits.setdefault(name, {})["min"] = min(least, _MOST_STEPS)
            if not grows:
                self.limits.setdefault(name, {})["max"] = count
            return True
        return False

    def _changed(self, places: Sequence[Place], extent: int) -> list[Shape]:
        return [
            tuple(extent if (position, axis) in places else own for axis, own in enumerate(shape))
            for position, shape in enumerate(self._shapes)
        ]
