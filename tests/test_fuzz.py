"""A short, seeded run of each fuzzer, without coverage to guide it."""

import pytest

from fuzz.targets import TARGETS

COUNTS = {"link": 40, "lecture": 200, "message": 200}


@pytest.mark.parametrize("name", TARGETS)
def test_a_reader_accepts_an_input_or_refuses_it_with_its_cause(name):
    accepted = []
    for data in TARGETS[name].sample(COUNTS.get(name, 600)):
        try:
            accepted.append(TARGETS[name].check(data))
        except Exception as error:
            error.add_note(f"on {data!r}")
            raise
    assert 0.1 < sum(accepted) / len(accepted) < 0.9, "the inputs must reach both outcomes"
