"""How to draw the ROC plot."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class RocStyle:
    logx: bool = False
    autoscale: bool = False  # fit the Pd axis to the curves, instead of showing 0 to 1
    rangex: tuple[float | None, float | None] | None = None
    rangey: tuple[float | None, float | None] | None = None
    title: str | None = None
    xlabel: str | None = None
    ylabel: str | None = None
    line_width: float | None = None
    key: tuple[str, ...] = ()  # names for the methods
    key_place: str | None = None  # a matplotlib legend location
    no_key: bool = False
