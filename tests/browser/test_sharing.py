import csv
import io
import tomllib
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.browser.tab import upload
from ttmrf_core import amp
from ttmrf_core.views.own_model import EXAMPLE

SVG = "{http://www.w3.org/2000/svg}"


def share(tab):
    tab.page.get_by_role("button", name="Share").press("Enter")
    expect(tab.page.get_by_role("button", name="Copy link")).to_be_focused()
    return tab.page.get_by_role("dialog")


def download(tab, label):
    with tab.page.expect_download() as saved:
        tab.page.get_by_role("button", name=label).press("Enter")
    return saved.value.path().read_bytes()


def pasted(tab):
    """What the clipboard holds, found by pasting it."""
    expect(tab.page.get_by_role("dialog").get_by_role("status")).to_have_text("Copied.")
    tab.page.evaluate("document.querySelector('dialog').appendChild(document.createElement('textarea')).focus()")
    tab.page.keyboard.press("ControlOrMeta+v")
    return tab.page.evaluate("document.activeElement.value")


@pytest.mark.parametrize("plain_http", [False, True])
def test_the_copied_link_is_the_one_after_the_drag(tab, new_tab, plain_http):
    if plain_http:
        tab.altered().add_init_script("delete Navigator.prototype.clipboard")
    tab.open("state_evolution").grab("delta")
    tab.move("delta", 0.2)
    picture = tab.release().picture()
    share(tab)
    tab.page.keyboard.press("Enter")
    link = pasted(tab)
    tab.page.keyboard.press("Escape")
    expect(tab.page.get_by_role("button", name="Share")).to_be_focused()
    assert link == tab.page.url
    assert new_tab().open(link).picture() == picture


def test_every_export_shows_the_current_settings_in_light_colours(tab):
    tab.page.emulate_media(color_scheme="dark")
    tab.open("?delta=0.4").slider("delta").press("End")
    dialog = share(tab)  # at once, while the address may still be the old one

    picture = ElementTree.fromstring(download(tab, "Download SVG"))
    text = "".join(picture.itertext())
    assert "δ = 1" in text
    assert tab.settle().reading.inner_text() in text
    charts = picture.findall(f"{SVG}g[@data-chart]")
    assert [len(chart.findall(f".//{SVG}path[@class='js-line']")) > 1 for chart in charts] == [True, True]

    pixels = np.asarray(Image.open(io.BytesIO(download(tab, "Download PNG"))).convert("RGB"))
    assert (pixels.shape, pixels[0, 0].tolist()) == ((1080, 1920, 3), [255, 255, 255])
    assert all((half == (0xD5, 0x5E, 0)).all(axis=2).sum() > 500 for half in np.hsplit(pixels, 2))

    rows = csv.DictReader(io.StringIO(download(tab, "Download CSV").decode("utf-8-sig")))
    plotted = [float(row["y"]) for row in rows if row["series"] == "AMP predicted"]
    mse = amp.state_evolution("amp", delta=1.0, rho=0.1, snr_db=30, kappa=None, iterations=5).mse
    assert plotted[1:6] == pytest.approx(10 * np.log10(mse), rel=1e-12)

    dialog.get_by_role("button", name="Copy as lecture step").click()
    assert tomllib.loads(pasted(tab))["step"][0]["settings"]["delta"] == 1


def test_a_slide_carries_its_pictures_and_the_snippet_downloads(tab):
    dialog = share(tab.open("partition_function?view=marginals&temperature=3.25"))
    images = ElementTree.fromstring(download(tab, "Download SVG")).iter(f"{SVG}image")
    assert {image.get("{http://www.w3.org/1999/xlink}href")[:15] for image in images} == {"data:image/png;"}
    snippet = dialog.get_by_label("Python snippet").input_value()
    assert "3.25" in snippet
    assert download(tab, "Download Python").decode() == snippet


def test_a_view_of_an_upload_says_so_and_keeps_its_name_as_text(tab):
    tab.open("partition_function?view=own").page.get_by_role("button", name="Upload").click()
    upload(tab.page, "<b>&lawn.uai", EXAMPLE)
    expect(tab.reading).to_contain_text("lawn")
    tab.page.keyboard.press("Escape")
    expect(share(tab)).to_contain_text("depends on an upload (“<b>&lawn.uai”)")
    text = "".join(ElementTree.fromstring(download(tab, "Download SVG")).itertext())
    assert ": <b>&lawn.uai" in text
    assert tab.query["model"] not in text


def test_a_link_of_two_thousand_characters_restores_a_typed_rule(tab, new_tab):
    rule = "a/k" + "−α²×α²+α²×α²" * 30
    tab.open("step_rules?view=own&budget=20").page.get_by_role("textbox").fill(rule)
    tab.page.keyboard.press("Enter")
    tab.wait_for_link(rule=rule)
    expect(tab.slider("constants.α")).to_be_attached()
    picture = tab.settle().picture()
    link = share(tab).get_by_label("Link").input_value()
    assert len(link) > 2000
    assert rule in "".join(ElementTree.fromstring(download(tab, "Download SVG")).itertext())
    assert new_tab().open(link).picture() == picture


def test_the_link_keeps_a_pinned_run(tab, new_tab):
    before = tab.open("step_rules?view=race&rules=constant").picture()
    tab.page.get_by_role("button", name="Pin").click()
    tab.page.get_by_test_id("stPopoverBody").get_by_role("button").first.click()
    expect(tab.page.locator(".textpoint", has_text="constant")).to_have_count(2)
    tab.page.keyboard.press("Escape")
    tab.slider("step").press("End")
    tab.wait_for_link(step="100")
    picture = tab.settle().picture()
    link = share(tab).get_by_label("Link").input_value()
    assert new_tab().open(link).picture() == picture != before
    assert "0.03" in link
