"""Lecture files and their exercises. docs/lectures.md describes the format."""

from .fields import LectureError
from .lecture import Lecture, Step
from .reader import load_lecture, read_lecture
from .verify import verify, verify_step
from .writer import step_toml

__all__ = ["Lecture", "LectureError", "Step", "load_lecture", "read_lecture", "step_toml", "verify", "verify_step"]
