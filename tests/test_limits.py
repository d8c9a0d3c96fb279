import json
import subprocess
import sys

import pytest

from benchmarks.harness import ROOT

if sys.platform != "linux":
    pytest.skip("the caps on memory and time need Linux", allow_module_level=True)

from tests.past_limits import CASES


@pytest.fixture(scope="module")
def outcomes():
    run = subprocess.run([sys.executable, "-m", "tests.past_limits"], cwd=ROOT, capture_output=True, check=True)
    assert run.stderr == b""
    return dict(map(json.loads, run.stdout.splitlines()))


@pytest.mark.parametrize("words", CASES)
def test_input_past_a_limit_is_refused_by_name_under_a_cap_on_memory_and_time(words, outcomes):
    outcome = outcomes.get(words, "ended by the cap on time")
    assert outcome.startswith("refused: ")
    assert words in outcome
    assert len(outcome) < 400
