"""Runs that are pinned to compare. A pin is a rule with its tuning, as in "constant:step=0.3:scale=1"."""

from collections.abc import Mapping
from functools import lru_cache

from . import lab
from .controls import Kept, quoted
from .palette import GREY, INK
from .rule_styles import STYLES
from .settings import link_text
from .standings import Entrant

_SLIDERS = {"step": lab.STEP, "gamma0": lab.GROWTH, "gamma1": lab.CUT, "ratio": lab.SHRINK, "scale": lab.SCALE}
_LOOKS = ((INK, "dot"), (GREY, "solid"), (INK, "longdashdot"))

# The options of each rule that the race has sliders for.
TUNED: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("constant", "harmonic", "square_root"), ("step",)),
    **dict.fromkeys(("geometric", "deflected", "momentum"), ("step", "ratio")),
    **dict.fromkeys(("adaptive", "adaptive_backtracking"), ("gamma0", "gamma1")),
    **dict.fromkeys(("polyak", "backtracking", "fletcher", "exact", "bundle", "aggregate_bundle", "lbfgs"), ()),
}


def entrant(method: str, tuning: Mapping[str, float]) -> Entrant:
    return Entrant(STYLES[method], lab.entry(method, **{name: tuning[name] for name in TUNED[method]}), tuning["scale"])


def pin_control(methods: list[str], tuning: Mapping[str, float]) -> Kept:
    def complete(pin: str) -> tuple[str, str]:
        if pin in TUNED:
            pin = ":".join([pin, *(f"{name}={link_text(tuning[name])}" for name in (*TUNED[pin], "scale"))])
        return pin, _read(pin).style.name

    return Kept("Pin", {method: f"Pin {STYLES[method].name}" for method in methods}, complete, len(_LOOKS))


def pinned(pins: str) -> dict[str, Entrant]:
    """By the names pin1, pin2, …"""
    found = {}
    for number, (pin, (colour, dash)) in enumerate(zip(filter(None, pins.split(";")), _LOOKS, strict=False), 1):
        style = _read(pin).style._replace(colour=colour, dash=dash, marker="hexagram")
        found[f"pin{number}"] = _read(pin)._replace(style=style, width=2)
    return found


@lru_cache(64)
def _read(pin: str) -> Entrant:
    method, *parts = pin.split(":")
    texts = dict(part.partition("=")[::2] for part in parts)
    if method not in TUNED or sorted(texts) != sorted((*TUNED[method], "scale")):
        raise ValueError(f"A pin must be a rule with its tuning, as in constant:step=0.3:scale=1, not {quoted(pin)}")
    tuning = {name: _SLIDERS[name].parse(text) for name, text in texts.items()}
    words = [STYLES[method].name, *(f"{_SLIDERS[name].symbol} = {tuning[name]:g}" for name in TUNED[method])]
    words += [f"× {tuning['scale']:g}"] * (tuning["scale"] != 1)
    return entrant(method, tuning)._replace(style=STYLES[method]._replace(name=", ".join(words)))
