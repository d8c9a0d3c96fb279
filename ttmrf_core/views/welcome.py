"""The home page's small figure: one slider of the state-evolution view."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from . import predicted_error, recovery
from .settings import Settings, setting
from .view import Frame


@dataclass(frozen=True)
class Welcome(Settings):
    delta: float = setting(replace(recovery.DELTA, label="Drag me: measurements per unknown"))


def frames(s: Welcome) -> Iterator[Frame]:
    return predicted_error.frames(predicted_error.PredictedError(delta=s.delta))


def snippet(s: Welcome) -> str:
    return predicted_error.snippet(predicted_error.PredictedError(delta=s.delta))


VIEW = replace(predicted_error.VIEW, name="welcome", settings=Welcome, frames=frames, snippet=snippet)  # type: ignore[arg-type]
