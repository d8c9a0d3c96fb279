import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.oracles import seeds
from ttmrf_core import mrf, optimize
from ttmrf_core.views import gap_parts
from ttmrf_core.views.binary_models import roof_dual


@given(seeds, st.sampled_from([0.3, 1]))
def test_the_roof_dual_is_the_lp_optimum(seed, density):
    random = np.random.default_rng(seed)
    scopes = [random.permutation(pair) for pair in itertools.combinations(range(7), 2) if random.random() < density]
    factors = [(scope, random.normal(size=[2] * len(scope))) for scope in [*scopes, [0], [3], [4]]]
    model = mrf.Model.from_factors([2] * 7, factors)
    assert roof_dual(model) == pytest.approx(optimize.minimize(model, "lp").bound, abs=1e-8)


@given(st.sampled_from([gap_parts.grid, gap_parts.triangle]), st.floats(0, 1), seeds)
def test_also_on_the_models_of_the_gap_view(build, frustration, seed):
    model = build(frustration, seed)
    assert roof_dual(model) == pytest.approx(optimize.minimize(model, "lp").bound, abs=1e-8)
