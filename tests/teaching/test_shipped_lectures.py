"""Every step of every shipped file runs, and the outcomes that it states, which are its `checks`, hold."""

import pytest

from benchmarks.harness import ROOT
from ttmrf_core.teaching import load_lecture
from ttmrf_core.teaching.verify import verify_step

LECTURES = {path.stem: load_lecture(path) for path in sorted((ROOT / "lectures").glob("*.toml"))}
STEPS = {f"{name}-{number}": step for name, file in LECTURES.items() for number, step in enumerate(file.steps, 1)}
every_step = pytest.mark.parametrize("step", STEPS.values(), ids=STEPS)


@every_step
def test_a_step_runs_and_its_outcome_holds(step):
    assert verify_step(step) == []
    assert step.checks or step.exercise or not step.run, "a step with a view states an outcome"
    assert "@[" not in "".join(prose.fill() for prose in (step.text, step.question, step.reveal, step.notes))


@pytest.mark.parametrize("name", [name for name, file in LECTURES.items() if not file.homework])
def test_a_lecture_fills_its_time_asks_before_it_tells_and_ends_with_exercises(name):
    steps = LECTURES[name].steps
    assert 70 <= LECTURES[name].minutes <= 80
    assert all(step.question and step.reveal for step in steps if step.run)
    assert all(step.notes for step in steps if not step.exercise)
    assert all(step.exercise for step in steps[-3:])
