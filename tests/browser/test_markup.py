"""What a user names or types stays text, wherever it is shown. test_player.py covers a lecture's Markdown."""

import csv
import io
from urllib.parse import urlencode

from playwright.sync_api import expect

from tests.browser.tab import upload
from tests.browser.test_sharing import download, share
from ttmrf_core.views.own_model import EXAMPLE

# HTML, plotly's tags, Markdown, LaTeX and Streamlit's directives, in the 30 characters that messages quote.
MARKUP = "=<img src=zq>*zq*$zq$:red[zq]"
TAGS = "=<i>zq<a href=zq>zq&lt;"


def assert_inert(tab):
    assert tab.page.locator("[src=zq], [href=zq]").count() == 0
    assert tab.page.get_by_text("zq", exact=True).count() == 0


def exported_cells(tab):
    share(tab)
    text = download(tab, "Download CSV").decode("utf-8-sig")
    return [cell for row in csv.reader(io.StringIO(text), quoting=csv.QUOTE_NONNUMERIC) for cell in row]


def test_a_rule_and_a_link_stay_text(tab):
    tab.open("step_rules?" + urlencode({"view": "own", "rule": "<img src=zq>", "budget": 20, MARKUP: 1, "seed": TAGS}))
    expect(tab.reading).to_contain_text("<img src=zq>")
    for text in (MARKUP, TAGS):
        expect(tab.page.locator(".ttmrf-notes")).to_contain_text(text)
    assert_inert(tab)
    tab.page.get_by_label("Your rule for the step").fill("__zq__ = a; __zq__")
    tab.page.keyboard.press("Enter")
    expect(tab.reading).to_contain_text("your rule leaves")
    assert tab.page.locator(".katex-error").count() == 0


def test_a_file_name_stays_text_on_the_page_and_in_a_spreadsheet(tab):
    tab.open("partition_function?view=own").page.get_by_role("button", name="Upload").click()
    for name in (MARKUP, TAGS):
        upload(tab.page, name, EXAMPLE)
        expect(tab.reading).to_contain_text(name)
        assert_inert(tab.settle())
    tab.page.keyboard.press("Escape")
    texts = [cell for cell in exported_cells(tab) if isinstance(cell, str)]
    assert texts
    assert [text for text in texts if text.lstrip().startswith(("=", "+", "-", "@"))] == []
    expect(tab.page.get_by_role("dialog")).to_contain_text(TAGS)
    assert_inert(tab)


def test_the_names_in_a_lecture_and_of_its_file_stay_text(tab):
    page, title = tab.page, f"title = '{MARKUP}'\n"
    page.goto(f"{tab.origin}/lectures")
    lecture, work = tab.uploader("a lecture"), tab.uploader("saved")
    upload(work, f"{MARKUP}.json", "[]")
    expect(page.get_by_text(f"{MARKUP}.json: this is not work".replace(":r", ":\u2060r"))).to_be_visible()
    upload(lecture, f"{TAGS}.toml", f"format = 1\n'{TAGS}' = 1")
    expect(page.get_by_text(f"{TAGS}.toml, field “{TAGS}”")).to_be_visible()
    assert_inert(tab)
    exercise = f"[step.exercise]\nkind = 'number'\nanswer = 1\nunit = '{MARKUP}'"
    upload(lecture, f"{TAGS}.toml", f"format = 1\n{title}[[step]]\n{title}{exercise}")
    card = page.locator("[class*=st-key-card-]").filter(has_text="Remove this upload")
    expect(card).to_contain_text("<img src=zq>*zq*$zq$")
    assert_inert(tab)
    card.get_by_role("button", name="Plan and notes").click()
    expect(step := page.get_by_role("button", name="1. =<img src=zq>*zq*$zq$")).to_be_visible()
    assert_inert(tab)
    step.click()
    page.get_by_label("Your answer").fill(TAGS)
    page.keyboard.press("Enter")
    expect(page.get_by_text(f"“{TAGS}” is not a number")).to_be_visible()
    assert_inert(tab)
