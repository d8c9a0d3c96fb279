"""The views that take files, on odd but legal ones."""

import math

import numpy as np
import pytest

from fuzz.views import run
from tests.mrf.test_image_files import saved
from tests.test_odd_models import INFEASIBLE, MODELS
from ttmrf_core.streams import last
from ttmrf_core.views import all_methods, errands, own_model, uploads

FITTING = [name for name in MODELS if name not in ("scale 1e90", "scale 1e300", "one weight 1e30")]  # a UAI exponent
NOISE = np.random.default_rng(0).integers(0, 256, (40, 40), np.uint8)
PICTURES = {"one pixel": NOISE[:1, :1], "one row": NOISE[:1], "one column": NOISE[:, :1], "black": 0 * NOISE[:8]}


@pytest.fixture(autouse=True)
def _in_this_process(monkeypatch):
    def streamed(_key, function, *arguments):
        return errands.News(last(function(*arguments)), True)

    monkeypatch.setattr(errands, "streamed", streamed)


def upload_of(model):
    def entry(energy):
        power = -energy / math.log(10)
        return f"{10 ** (power % 1)}e{int(power // 1)}" if energy < math.inf else 0

    factors = list(model.factors())
    words = ["MARKOV", model.variable_count, *model.label_counts, len(factors)]
    words += [word for scope, _ in factors for word in (len(scope), *scope)]
    words += [word for _, table in factors for word in (table.size, *map(entry, table.ravel()))]
    return uploads.store("odd.uai", " ".join(map(str, words)).encode())


@pytest.mark.parametrize("name", FITTING)
def test_log_z_of_an_odd_model(name):
    settings = own_model.OwnModel(model=upload_of(MODELS[name]))
    if name in INFEASIBLE:
        with pytest.raises(ValueError, match="forbids every labelling"):
            run(own_model.VIEW, settings, math.inf)
    else:
        assert run(own_model.VIEW, settings, math.inf)


@pytest.mark.parametrize("name", FITTING)
def test_all_methods_on_an_odd_model(name):
    assert run(all_methods.VIEW, all_methods.VIEW.settings(budget=10, model=upload_of(MODELS[name])), math.inf)


@pytest.mark.parametrize("name", PICTURES)
def test_all_methods_on_an_odd_pair(name):
    key = uploads.store("odd.png", saved(PICTURES[name], "PNG"))
    assert run(all_methods.VIEW, all_methods.VIEW.settings(budget=10, left=key, right=key), math.inf)
