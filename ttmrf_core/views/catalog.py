"""Every page and its views. A page opens on its first."""

from typing import Any

from . import (
    all_methods,
    bundle_cuts,
    certified_interval,
    choose_step,
    cliff,
    coverage,
    dmrg_search,
    gap_parts,
    growth,
    hard_matrices,
    limits,
    long_memory,
    many_runs,
    marginal_map,
    one_entry,
    one_price,
    onsager_term,
    own_model,
    own_rule,
    predicted_error,
    product_race,
    rivals,
    rule_race,
    signal_replay,
    slack,
    step_profile,
    temperature_band,
    tuning_map,
    two_prices,
    two_tensors,
    variable_order,
    welcome,
)
from .view import Page, View

HOME = Page("home", "Home", "", (welcome.VIEW,))

TOPICS = (
    Page(
        "rank_growth",
        "Rank growth",
        "Why an energy fits in a tensor train, and its probability does not.",
        (two_tensors.VIEW, growth.VIEW, variable_order.VIEW, one_entry.VIEW),
    ),
    Page(
        "partition_function",
        "Partition function",
        "Estimate log Z with a train, and prove how far off it can be.",
        (
            certified_interval.VIEW,
            temperature_band.VIEW,
            slack.VIEW,
            coverage.VIEW,
            rivals.VIEW,
            marginal_map.VIEW,
            dmrg_search.VIEW,
            limits.VIEW,
            own_model.VIEW,
        ),
    ),
    Page(
        "step_rules",
        "Step rules",
        "Race step rules, bundle methods and your own formula on real stereo.",
        (
            step_profile.VIEW,
            rule_race.VIEW,
            choose_step.VIEW,
            own_rule.VIEW,
            tuning_map.VIEW,
            one_price.VIEW,
            two_prices.VIEW,
            bundle_cuts.VIEW,
            gap_parts.VIEW,
            all_methods.VIEW,
        ),
    ),
    Page(
        "state_evolution",
        "State evolution",
        "Six message-passing algorithms, each over the curve that predicts its error.",
        (
            predicted_error.VIEW,
            onsager_term.VIEW,
            many_runs.VIEW,
            cliff.VIEW,
            hard_matrices.VIEW,
            long_memory.VIEW,
            product_race.VIEW,
            signal_replay.VIEW,
        ),
    ),
)

PAGES = {page.name: page for page in (HOME, *TOPICS)}
VIEWS: dict[str, View[Any]] = {f"{page.name}/{view.name}": view for page in PAGES.values() for view in page.views}
