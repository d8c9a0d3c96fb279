import os
import pickle
import subprocess
import sys

import numpy as np
import pytest

from benchmarks.harness import ROOT
from tests.optimize.test_ascent import plain_dual
from tests.optimize.test_rivals import banded_grid
from ttmrf_core import mrf, optimize

# Of the dual methods, L-BFGS compiles least beside the oracle.
CODE = """
import pickle, sys
from ttmrf_core import optimize
glass, stereo = pickle.load(sys.stdin.buffer)
print(optimize.minimize(glass, "lbfgs", 1).bound, optimize.minimize(stereo, "trws", 50).bound)
"""


def test_the_vector_kernels_need_no_particular_processor(cache):
    models = glass, stereo = mrf.ising_grid(20, spread=1), banded_grid(np.random.default_rng(0), 40, 9, 5)
    environment = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(cache.mkdir("generic_kernels"))}
    printed = subprocess.check_output(
        [sys.executable, "-c", CODE], cwd=ROOT, env=environment, input=pickle.dumps(models)
    )
    dual, trws = map(float, printed.split())
    assert dual == pytest.approx(plain_dual(glass, 0)[0])
    assert trws == optimize.minimize(stereo, "trws", 50).bound
