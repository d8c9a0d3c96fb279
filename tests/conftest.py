import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from benchmarks.harness import dashboard
from ttmrf_core.ui.warmup import tune_process

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
tune_process()


def _in_browser(*names):
    return tuple(f"browser/test_{name}.py" for name in names)


# Two processes share the tests. One takes a whole group, so that the other neither compiles the same kernels nor starts
# the same server beside it. The groups are handed out in this order, and then every other file by itself.
GROUPS = {
    "minimisers": ("optimize/",),
    "trains": ("mrf/", "inference/", "tt/"),
    "recovery": ("amp/",),
    "server": (*_in_browser("shipped", "screens", "views", "dragging", "step_lab", "playing"), "ui/"),
    "corners": ("views/test_corners.py",),
    "school": _in_browser("connection", "player", "markup", "sharing", "pages", "install"),
    "views": ("views/",),
    "teaching": ("teaching/",),
}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    def group(item):
        file = item.path.relative_to(Path(__file__).parent).as_posix()
        named = [(at, name) for at, name in enumerate(GROUPS) if file.startswith(GROUPS[name])]
        return min(named, default=(len(GROUPS), file))

    items.sort(key=group)
    for item in items:
        item.add_marker(pytest.mark.xdist_group(group(item)[1]))


@pytest.fixture(scope="session")
def reference():
    """The folder of other programs' answers, which is not part of the repository."""
    if not os.environ.get("TTMRF_REFERENCE_DIR"):
        pytest.skip("TTMRF_REFERENCE_DIR does not name the folder of reference answers")
    return Path(os.environ["TTMRF_REFERENCE_DIR"])


@pytest.fixture(scope="session")
def server():
    with dashboard() as running:
        yield running
        assert "Traceback" not in running.log.read_text()
