"""Every view at corners and at random settings, in a new process that has done only what a server does at its start.

This is a sample; `python -m fuzz.views` tries many more.
"""

import itertools
import math
import multiprocessing
import warnings
from concurrent.futures import ProcessPoolExecutor
from urllib.parse import parse_qsl

import pytest
from numba.core import event

from benchmarks.corners import corners
from fuzz.views import assert_sound, is_empty, random_settings, run
from ttmrf_core.ui.warmup import WARM_UP
from ttmrf_core.views.catalog import VIEWS
from ttmrf_core.views.controls import Slider


def warm_up():
    warnings.simplefilter("error", RuntimeWarning)
    for view in VIEWS.values():
        WARM_UP.hurry(view).result()


@pytest.fixture(scope="module")
def process():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), warm_up) as pool:
        yield pool


def structure(chart):
    """All that the panel cannot patch. An image's colours depend on how many labels it has."""
    data = ("x", "y", "z", "text", "customdata", "colorscale", "zmax")
    return [{key: value for key, value in trace.items() if key not in data} for trace in chart.traces]


def sweep(name):
    """Returns how often numba compiled or loaded a kernel meanwhile."""
    view, structures = VIEWS[name], {}
    some_corners = itertools.islice(corners(view), 8)
    with event.install_recorder("numba:compiler_lock") as recorder:
        for settings in [view.settings(), *some_corners, *itertools.islice(random_settings(view), 8)]:
            choices = tuple(entry.value for entry in settings.entries() if not isinstance(entry.control, Slider))
            for frame in itertools.islice(view.frames(settings), 4):
                assert_sound(frame)
                assert frame.progress or not any(map(is_empty, frame.charts)), settings
                for chart in frame.charts:
                    assert structures.setdefault((choices, chart.name), structure(chart)) == structure(chart), settings
    return len(recorder.buffer)


@pytest.mark.parametrize("name", VIEWS)
def test_they_draw_can_be_patched_and_need_no_kernel_that_the_warm_up_has_missed(process, name):
    assert process.submit(sweep, name).result() == 0


@pytest.mark.parametrize(
    ("name", "query"),
    [
        ("state_evolution/cliff", "delta=0.145&rho=0.4275&snr_db=47.2&denoiser=soft"),
        ("state_evolution/cliff", "delta=0.874&rho=0.8&snr_db=0&denoiser=soft"),
    ],
)
def test_settings_on_which_the_long_sweep_found_a_fault(name, query):
    settings, notes = VIEWS[name].settings.from_query(dict(parse_qsl(query)))
    assert notes == []
    assert run(VIEWS[name], settings, math.inf)
