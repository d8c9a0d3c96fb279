from pathlib import Path

from ttmrf_core.ui.lectures import show_lectures

show_lectures(Path(__file__).parents[1] / "lectures")
