import numba
import numpy as np
import pytest

from ttmrf_core import lean


@pytest.mark.parametrize("decorator", [lean.lean_helper, lean.inlined])
def test_helpers_that_are_not_optimised_alone_work_in_every_caller(decorator, monkeypatch):
    """`lean` overrides a private method of numba's, so this also notices if numba stops calling it."""
    spared, spare = [], lean._ForLinking._optimize_final_module
    monkeypatch.setattr(
        lean._ForLinking, "_optimize_final_module", lambda self: spared.append(self.name) or spare(self)
    )

    @decorator
    def inner(values):
        return values[0] + values[1]

    @decorator
    def outer(values):
        return 2 * inner(values)

    values = np.array([1.0, 2.0])
    assert numba.njit(lambda v: outer(v) + inner(v))(values) == 9
    assert numba.njit(lambda v: outer(v))(values) == outer(values) == 6
    assert {name.rpartition(".")[2] for name in spared} == {"inner", "outer"}
