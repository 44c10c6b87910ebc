"""Figures, what they are compared with, and the targets that they are held to."""

import statistics
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

LOCHAN = "lochan"
REFERENCE = "reference"
DELTA = "delta-rs"
ICEBERG = "PyIceberg"

RATE = "commits/s"
TIME = "ms"


@dataclass(frozen=True)
class Figure:
    side: str
    samples: Sequence[float]
    error: str | None = None

    @property
    def value(self) -> float | None:
        return statistics.median(self.samples) if self.samples and not self.error else None

    def named(self, side: str) -> "Figure":
        return replace(self, side=side)


@dataclass(frozen=True)
class Target:
    text: str
    # Judges a result that has a figure. None if it lacks the peer to judge by.
    judge: Callable[["Result", float], bool | None]
    speedup: float | None = None


@dataclass(frozen=True)
class Result:
    name: str
    unit: str
    figure: Figure
    peers: Sequence[Figure] = ()
    target: Target | None = None  # About the figure and the first peer.

    def ratio(self, peer: Figure) -> float | None:
        """How many times as fast as another implementation; else, the figure over the peer's."""
        if not self.figure.value or not peer.value:
            return None
        ratio = self.figure.value / peer.value
        return 1 / ratio if self.is_speedup(peer) and self.unit == TIME else ratio

    def is_speedup(self, peer: Figure) -> bool:
        return peer.side in {REFERENCE, DELTA, ICEBERG} and self.unit in {RATE, TIME}

    @property
    def met(self) -> bool | None:
        value = self.figure.value
        return self.target.judge(self, value) if self.target and value is not None else None

    def __str__(self) -> str:
        parts = [self._spell(self.figure)]
        for peer in self.peers:
            ratio = self.ratio(peer)
            kind = "x as fast" if self.is_speedup(peer) else " of that"
            parts += [
                f"{peer.side} {self._spell(peer)}" + (f" ({ratio:.2f}{kind})" if ratio else "")
            ]
        if self.target:
            verdict = {True: "met", False: "MISSED", None: "not judged"}[self.met]
            parts += [f"target {self.target.text}: {verdict}"]
        return f"{self.name}: {' | '.join(parts)}"

    def as_json(self) -> dict[str, Any]:
        def described(figure: Figure) -> dict[str, Any]:
            return asdict(figure) | {"value": figure.value}

        return {
            "name": self.name,
            "unit": self.unit,
            "figure": described(self.figure),
            "peers": [
                described(peer)
                | {"speedup" if self.is_speedup(peer) else "ratio": self.ratio(peer)}
                for peer in self.peers
            ],
            "target": self.target
            and {"text": self.target.text, "speedup": self.target.speedup, "met": self.met},
        }

    def _spell(self, figure: Figure) -> str:
        if (value := figure.value) is None:
            return "FAILED"
        return f"{value:,.0f} {self.unit}" if value >= 100 else f"{value:.3g} {self.unit}"


def times_as_fast(speedup: float) -> Target:
    def judge(result: Result, _: float) -> bool | None:
        ratio = result.ratio(result.peers[0])
        return None if ratio is None else ratio >= speedup

    return Target(f"{speedup:g}x", judge, speedup)


def within(factor: float, or_more_by: float | None = None) -> Target:
    """At most `factor` times the first peer's figure, or that figure and a little more."""

    def judge(result: Result, value: float) -> bool | None:
        base = result.peers[0].value
        if base is None:
            return None
        return value <= base * factor or (or_more_by is not None and value <= base + or_more_by)

    slack = f", or {or_more_by:g} more" if or_more_by else ""
    return Target(f"at most {factor:g} of that{slack}", judge)


def faster_than_peer(speedup: float) -> Target:
    """For a time beside another than the reference's, which the chart leaves out."""
    return Target(f"{speedup:g}x", within(1 / speedup).judge)


def at_least(share: float) -> Target:
    """Of the first peer's figure."""

    def judge(result: Result, value: float) -> bool | None:
        base = result.peers[0].value
        return None if base is None else value >= base * share

    return Target(f"at least {share:g} of that", judge)


def over(limit: float) -> Target:
    return Target(f"over {limit:,g}", lambda _, value: value > limit)


def under(limit: float) -> Target:
    return Target(f"under {limit:,g}", lambda _, value: value < limit)


def at_most(limit: float) -> Target:
    return Target(f"at most {limit:,g}", lambda _, value: value <= limit)


# What "stays flat" is taken to mean: no more growth than runs differ by.
FLAT = within(1.25)
