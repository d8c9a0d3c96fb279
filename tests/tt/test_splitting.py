import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from tests import oracles
from ttmrf_core.tt.splitting import pivoted_qr

sides = st.integers(1, 12)


@settings(max_examples=150)
@given(oracles.seeds, sides, sides, sides, st.sampled_from([1, 0.1, 1e-4, 0]), st.sampled_from([0, 1e-9, 0.1, 1]))
def test_the_qr_is_orthonormal_and_knows_what_it_drops(seed, height, width, max_rank, decay, tolerance):
    random = np.random.default_rng(seed)
    matrix = random.normal(size=(height, 12)) * decay ** np.arange(12) @ random.normal(size=(12, width))
    matrix *= random.random(width) < 0.8
    basis, weights, norm = np.zeros(matrix.size), np.zeros(matrix.size + width), np.linalg.norm(matrix)
    rank, kept, dropped = pivoted_qr(matrix.flatten(), basis, weights, height, width, tolerance, max_rank)
    q, r = basis[: rank * height].reshape(rank, height), weights[: rank * width].reshape(rank, width)
    noise = 4 * (2 * rank + 4) * 2.0**-53  # the sweep's allowance
    assert 1 <= rank <= max_rank
    assert np.abs(q @ q.T - np.eye(rank)).max() <= noise
    assert abs(np.linalg.norm(matrix - q.T @ r) - dropped) <= noise * norm
    assert abs(np.linalg.norm(r) - kept) <= noise * norm
    assert rank == max_rank or dropped <= (tolerance + noise) * norm
    assert np.linalg.norm(np.linalg.svd(matrix, compute_uv=False)[rank:]) <= dropped + noise * norm


def test_round_off_along_the_basis_gives_no_new_direction():
    for height in range(900, 910):
        basis, weights = np.zeros(3 * height), np.zeros(3 * height + 3)
        rank, kept, dropped = pivoted_qr(np.tile([0.1, 0.7, 0.3], height), basis, weights, height, 3, 0.0, 3)
        assert rank == 1
        assert dropped < 1e-13 * kept
