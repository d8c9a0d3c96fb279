"""Every algorithm at the ends of its settings: numbers or a reason, and never NaN."""

import numpy as np
import pytest

from ttmrf_core import amp

ENDS = [
    *({"delta": delta} for delta in (0.001, 1.0)),
    *({"rho": rho} for rho in (1e-4, 1.0)),
    *({"snr_db": snr_db} for snr_db in (-30, 120)),
    *({"kappa": kappa} for kappa in (1, 1e6)),
    {"delta": 1.0, "kappa": 1, "rho": 1.0, "snr_db": 120},
    {"delta": 0.001, "kappa": 1e6, "rho": 1e-4, "snr_db": -30},
]


@pytest.mark.parametrize("settings", ENDS, ids=str)
@pytest.mark.parametrize("algorithm", ["amp", "oamp", "camp", "memory_amp", "ws_cg_vamp", "ri_amp"])
def test_a_run_and_its_prediction_hold_errors_or_end_with_a_reason(algorithm, settings):
    for result in (
        amp.state_evolution(algorithm, iterations=8, **settings),
        *(amp.simulate(algorithm, n=n, iterations=8, **settings) for n in (2, 256)),
    ):
        assert (np.isfinite(result.mse) & (result.mse >= 0)).all()
        assert len(result.mse) == 8 or result.reason


@pytest.mark.parametrize("threshold", [amp.donoho_tanner, amp.phase_thresholds])
def test_a_threshold_refuses_many_shares_at_once_by_name(threshold):
    with pytest.raises(ValueError, match="rho must be a finite number"):
        threshold(np.array([0.1, 0.2]))
