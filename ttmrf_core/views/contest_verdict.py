"""Which of the slides' two conclusions a contest bears out."""

import numpy as np

from .contest import Standing
from .numbers import plain
from .rule_styles import STYLES

DUAL_METHODS = ("aggregate_bundle", "bundle", "lbfgs", "adaptive")
GOOD_CLIMB = 0.95  # of the way from the first bound to the best
TIE = 1e-5  # of that way


def start(standing: Standing) -> float:
    """The bound at λ = 0, or failing that the first that there is."""
    entries = [standing.entries.get(method) for method in (*DUAL_METHODS, "trws")]
    return next((float(entry.bounds[0]) for entry in entries if entry and len(entry.bounds)), -np.inf)


def climb(standing: Standing, method: str) -> float | None:
    """The share of the way from the bound at λ = 0 to the best bound that this method has come."""
    if method not in standing.entries or not np.isfinite([standing.bound, start(standing)]).all():
        return None
    way = standing.bound - start(standing)
    if way <= noise(standing):
        return 1.0
    return max(1 - (standing.bound - standing.entries[method].bound) / way, 0.0)


def noise(standing: Standing) -> float:
    """Differences of energy below this are rounding."""
    return 1e-7 * max((abs(value) for value in (standing.bound, standing.energy) if np.isfinite(value)), default=0)


def on_table_2_scale(standing: Standing, method: str) -> float | None:
    """In per cent, with TRW-S's bound at 0 and its energy at 100; None if those two meet."""
    trws, entry = standing.entries.get("trws"), standing.entries.get(method)
    if not trws or not entry or trws.energy == np.inf or trws.energy - trws.bound <= noise(standing):
        return None
    return 100 * (entry.energy - trws.bound) / (trws.energy - trws.bound)


def ahead_of_aggregate(standing: Standing) -> list[str]:
    """The iterative methods with a higher bound than the aggregate bundle's, the highest first."""
    climbs = {name: share for name in (*DUAL_METHODS, "trws") if (share := climb(standing, name)) is not None}
    ahead = [name for name, share in climbs.items() if share > climbs.get("aggregate_bundle", 0) + TIE]
    return sorted(ahead, key=lambda name: -climbs[name])


def conclusions(standing: Standing) -> dict[str, str]:
    """For each conclusion that can be judged: "holds", "fails", or "partly" if only TRW-S does better."""
    verdicts = {}
    if climb(standing, "aggregate_bundle") is not None:
        ahead = ahead_of_aggregate(standing)
        verdicts["aggregate_is_best"] = "partly" if ahead == ["trws"] else "fails" if ahead else "holds"
    if (share := climb(standing, "adaptive")) is not None:
        verdicts["adaptive_is_good"] = "holds" if share >= GOOD_CLIMB else "fails"
    return verdicts


def reading(standing: Standing) -> str:
    if standing.bound == np.inf:
        return "Every labelling of this model has infinite energy, so there is nothing to compare."
    parts, verdicts = [], conclusions(standing)
    if verdict := verdicts.get("aggregate_is_best"):
        rivals = [STYLES[name].name for name in ahead_of_aggregate(standing)]
        outcome = {
            "holds": "holds, though TRW-S gets as high sooner"
            if _sooner(standing)
            else "holds: no other climbs higher",
            "partly": "holds but for TRW-S, whose bound is higher",
            "fails": f"fails: {' and '.join(rivals[:2])} {'climb' if len(rivals) > 1 else 'climbs'} higher",
        }
        parts.append(f"“Aggregate bundle is best” {outcome[verdict]}.")
    if verdict := verdicts.get("adaptive_is_good"):
        share = np.floor(1000 * (climb(standing, "adaptive") or 0)) / 10
        parts.append(f"“Adaptive is surprisingly good” {verdict}: it climbs {share:g}% of the way.")
    return " ".join([*parts, on_energies(standing)])


def _sooner(standing: Standing) -> bool:
    """Whether TRW-S reaches the aggregate bundle's last bound on less of the budget."""
    ours, trws = standing.entries["aggregate_bundle"], standing.entries["trws"]
    height = ours.bound - TIE * (standing.bound - start(standing))
    return bool(trws.bound >= height and (trws.bounds < height).sum() < (ours.bounds < height).sum())


def on_energies(standing: Standing) -> str:
    if standing.energy == np.inf:
        return "No method has found a feasible labelling."
    gap, dmrg = standing.energy - standing.bound, standing.entries.get("dmrg")
    if dmrg and dmrg.energy < np.inf:
        if (share := on_table_2_scale(standing, "dmrg")) is not None:
            return f"DMRG's energy is at {plain(share)}%, where TRW-S's bound is 0% and its energy 100%."
        if gap <= noise(standing):
            excess = dmrg.energy - standing.energy
            found = "finds it too" if excess <= noise(standing) else f"ends {plain(excess)} above it"
            return f"The minimum is proved, and DMRG {found}."
    winner = STYLES[min(standing.entries, key=lambda name: standing.entries[name].energy)].name
    proof = "is optimal" if gap <= noise(standing) else f"is at most {plain(gap)} above the minimum"
    return f"The lowest energy, from {winner}, {proof}."
