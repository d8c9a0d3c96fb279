"""The lecture player, in a user's terms."""

from string import ascii_uppercase

from playwright.sync_api import expect

from benchmarks.lectures import SHOWN
from ttmrf_core.teaching.exercises import ChoiceExercise, NumberExercise
from ttmrf_core.teaching.facts import number_of
from ttmrf_core.views.controls import Choice, Slider
from ttmrf_core.views.settings import link_text

# By how many pixels anything runs out of the window, or out of the column of text.
OVERFLOW = """() => Math.max(...[...document.querySelectorAll("[data-testid=stMain], .st-key-script, .katex-display")]
  .map((part) => Math.max(part.scrollWidth - part.clientWidth, part.scrollHeight - part.clientHeight)))"""


class Deck:
    def __init__(self, tab, lecture):
        self.tab, self.page, self.lecture = tab, tab.page, lecture
        self.reveal, self.right, self.wrong = map(self.part, ("reveal", "verdict-right", "verdict-wrong"))
        self.answer, self.explanation = map(self.page.get_by_label, ("Your answer", "Your explanation"))

    def part(self, key):
        return self.page.locator(f".st-key-{key}")

    def open(self, step=1, rest=""):
        self.page.goto(f"{self.tab.origin}/lectures?lecture={self.lecture.name}&step={step}{rest}")
        return self.at(step, "reveal=1" in rest)

    def at(self, step, revealed=False):
        self.page.wait_for_function(SHOWN, arg=[step, revealed])
        return self

    def press(self, key, step, revealed=False):
        self.page.keyboard.press(key)
        return self.at(step, revealed)

    def click(self, name):
        self.page.get_by_role("button", name=name).click()

    def type_number(self, text):
        self.answer.fill(text)
        self.answer.press("Enter")

    def set_controls(self, settings, start):
        """Move the controls in which `settings` differ from `start`, as a hand could."""
        before = start.to_query()
        for key, control, value, follows in settings.entries():
            if follows or before.get(key) == link_text(value):
                continue
            if isinstance(control, Slider):
                self.tab.slider(key).fill(str(control.values.index(value)))
                self.tab.expect_value(key, control.show(value))
            elif isinstance(control, Choice):
                self.part("choices").get_by_text(control.show(value), exact=True).click()
            else:
                self.page.get_by_label(control.label, exact=True).fill(value)
                self.page.keyboard.press("Enter")
            self.wait_until_stored(f"{key}=" + link_text(value) * isinstance(control, Slider | Choice))
            self.tab.settle()

    def wait_until_stored(self, text):
        self.page.wait_for_function("(text) => Object.values(localStorage).some((it) => it.includes(text))", arg=text)

    def answer_wrongly(self, exercise):
        """Give each wrong answer that the file knows of. Each must get feedback of its own."""
        if isinstance(exercise, ChoiceExercise):
            for letter, option in zip(ascii_uppercase, exercise.options, strict=False):
                if not option.correct:
                    self.part(f"option-{letter}").get_by_role("button").click()
                    expect(self.part(f"option-{letter}")).to_contain_text("✗")
                    self._expect_words(option.misconception)
        elif isinstance(exercise, NumberExercise):
            for slip in exercise.wrong:
                self.type_number(repr(number_of(slip.answer)))
                self._expect_words(slip.misconception)
            self.type_number("987654321")
            expect(self.wrong).to_contain_text("987654321")
        else:
            self.click("unseen seeds")
            expect(self.wrong).to_contain_text("missed")

    def answer_rightly(self, exercise):
        if isinstance(exercise, ChoiceExercise):
            self.part("options").get_by_role("button").nth([it.correct for it in exercise.options].index(True)).click()
        elif isinstance(exercise, NumberExercise):
            self.type_number(f"{number_of(exercise.answer):.5e}".replace(".", ",").replace("-", "−"))
        else:
            self.set_controls(exercise.solution.settings, exercise.fact.run.settings)
            self.click("unseen seeds")
        expect(self.right).to_contain_text("Right.")

    def _expect_words(self, prose):
        for word in prose.source.split("$")[0].split()[:8]:
            if word.isalpha():
                expect(self.wrong).to_contain_text(word)
