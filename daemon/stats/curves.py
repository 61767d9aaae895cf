"""What a run reported as it went."""

import zlib
from dataclasses import dataclass

import msgspec

from paretune.protocol.runs import CurvePoint

_decode = msgspec.json.Decoder(list[CurvePoint]).decode


@dataclass(frozen=True, slots=True)
class Curve:
    """It stays compressed until it is read, as a run history holds thousands."""

    encoded: bytes

    @classmethod
    def of(cls, points: list[CurvePoint]) -> "Curve | None":
        return cls(zlib.compress(msgspec.json.encode(points))) if points else None

    def points(self) -> list[CurvePoint]:
        """Oldest first. Each has `runtime`, `wall_time` and the latest value of each metric."""
        return _decode(zlib.decompress(self.encoded))


def until(points: list[CurvePoint], time: float, clock: str = "runtime") -> list[CurvePoint]:
    """What had been reported by then. A clock stands at 0 until it is first reported."""
    return [point for point in points if point.get(clock, 0.0) <= time]
