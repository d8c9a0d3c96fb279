"""Whatever is in lectures/ is played, and its homework done, as a class would."""

import re

import pytest
from playwright.sync_api import expect

from benchmarks.harness import ROOT
from tests.browser.deck import OVERFLOW, Deck
from ttmrf_core.teaching.shelf import read_shelf

SHELF = read_shelf([ROOT / "lectures"], {})
SCREENS = [{"width": 1280, "height": 720}, {"width": 1024, "height": 768}]
PROBLEMS = ".katex-error, [data-testid=stAlert], [data-testid=stException], .ttmrf-notes:not([hidden])"


def names(homework):
    return [name for name, lecture in SHELF.lectures.items() if lecture.homework == homework]


@pytest.mark.parametrize("name", names(homework=False))
def test_a_clicker_leads_from_the_first_step_to_the_last_and_all_fits(tab, name):
    deck = Deck(tab, SHELF.lectures[name]).open(1, "&projector=1")
    for number, revealed in deck.lecture.stops():
        step = deck.at(number, revealed).lecture.steps[number - 1]
        expect(deck.part("bar").get_by_role("heading")).to_have_text(step.title)
        assert deck.reveal.count() == (revealed and bool(step.reveal))
        if step.run:
            expect(tab.reading).to_have_text(re.compile(r"\S" if revealed or not step.conceal else "^$"))
        if revealed or not step.has_reveal:  # The fullest state of a step is tried on both screens.
            for screen in sorted(SCREENS, key=lambda screen: screen != tab.page.viewport_size):
                tab.page.set_viewport_size(screen)
                tab.page.wait_for_function(f"({OVERFLOW})() <= 1")
        assert tab.page.locator(PROBLEMS).all_inner_texts() == []
        tab.page.keyboard.press("PageDown")
    expect(tab.page.get_by_role("button", name="The end")).to_be_disabled()
    deck.press("PageUp", *deck.lecture.stops()[-2])


@pytest.mark.parametrize("name", names(homework=True))
def test_a_homework_is_done_with_wrong_and_then_right_answers(tab, name):
    deck = Deck(tab, SHELF.lectures[name]).open()
    for number, revealed in deck.lecture.stops():
        step = deck.at(number, revealed).lecture.steps[number - 1]
        if step.exercise:
            deck.answer_wrongly(step.exercise)
            assert deck.reveal.count() == 0
            deck.answer_rightly(step.exercise)
            expect(deck.reveal).to_have_count(1 if step.reveal else 0)
        assert tab.page.locator(PROBLEMS).all_inner_texts() == []
        tab.page.keyboard.press("PageDown")
    count = sum(step.exercise is not None for step in deck.lecture.steps)
    tab.page.goto(f"{tab.origin}/lectures")
    expect(tab.page.get_by_text(f"{count} of {count} exercises solved")).to_be_visible()
    assert SHELF.faults == {}
