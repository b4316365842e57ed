"""The page, in a real browser."""

import shutil
from contextlib import contextmanager

import httpx
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

from lsld_lightning import Predictor
from tests.serving.conftest import MARKUP, served

expect.set_options(timeout=60_000)


@contextmanager
def opened(address, width=1200):
    """Fails if the page raises, opens a dialog, or asks another host for anything."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        browser, faults = playwright.chromium.launch(executable_path=chromium), []
        page = browser.new_page(viewport={"width": width, "height": 900})
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.on("console", lambda message: "Security Policy" in message.text and faults.append(message.text))
        page.on("request", lambda request: request.url.startswith((address, "blob:")) or faults.append(request.url))
        page.goto(address)
        yield page
        browser.close()
    assert not faults


def interval(row):
    return f"{round(100 * row['low'])}\N{EN DASH}{round(100 * row['high'])}%"


def test_a_long_text_shows_its_passage_as_text_and_a_foreign_one_a_warning(scale_run):
    rude = f"Your map is a sloppy mess, you fool {MARKUP}."
    text = " ".join([" Your map is fine work."] * 12 + [rude] + ["Your map is fine work."] * 12)
    (row,) = Predictor.load(scale_run).predict(pd.DataFrame({"context": "Hi", "text": [text]})).itertuples()
    with served(scale_run) as (address, _), opened(address) as page:
        page.get_by_label("Context").first.fill("Hi")
        page.get_by_label("Text", exact=True).first.fill(text)
        page.keyboard.press("Control+Enter")
        expect(page.locator(".passage blockquote")).to_have_text(text[row.passage_start : row.passage_end])
        assert text[row.passage_start : row.passage_end] == rude
        page.get_by_label("Text", exact=True).first.fill("Tu mapa es un desastre y nadie lo quiere ver.")
        page.keyboard.press("Control+Enter")
        expect(page.locator("#prediction")).to_contain_text("its language looks like Spanish, not English")
        expect(page.locator(".passage")).to_have_count(0)


def test_a_conversation_by_keyboard_on_a_phone_with_a_jury_and_two_wordings(scale_run):
    predictor = Predictor.load(scale_run)
    texts = pd.DataFrame({"context": "Quarterly tax returns.", "text": ["Quantum chromodynamics.", "you are a fool"]})
    with served(scale_run) as (address, _), opened(address, 360) as page:
        expect(page.get_by_label("Context").first).to_be_focused()
        page.keyboard.type(texts["context"][0])
        page.keyboard.press("Tab")
        page.keyboard.type(texts["text"][0])
        page.keyboard.press("Control+Enter")
        result, expected = (
            page.locator("#prediction"),
            predictor.predict(texts[:1], by="region", seats=24).set_index("group"),
        )
        expect(result.locator(".line").first).to_contain_text(f"Everyone24 raters{interval(expected.loc['all'])} about")
        expect(result.locator(".line", has_text=MARKUP)).to_contain_text(interval(expected.loc[MARKUP]))
        expect(result).to_contain_text("This text is unlike the training texts")
        expect(result.locator("details[open] .line:not(.axis)")).to_have_count(5)
        result.get_by_text("The nearest training texts").press("Enter")
        expect(result.locator(".texts p").first).to_contain_text(MARKUP)

        page.get_by_role("button", name="Add jurors").press("Enter")
        for region in ("North", MARKUP):
            page.locator("#jurors select").select_option(region)
            jury = pd.DataFrame({"region": [region], "weight": 12})
            row = predictor.predict(texts[:1], population=jury).iloc[0]
            shown = f"12 jurors{interval(row)} about {round(100 * row['rate'])}%"
            expect(page.locator("#verdict .line").first).to_contain_text(shown)

        page.get_by_label("Compare with another wording").press("Space")
        page.get_by_role("button", name="Predict").press("Enter")
        expect(page.locator("#error")).to_have_text("Type the text for wording B first.")
        for box, text in zip(page.locator(".wording-1 textarea").all(), texts.iloc[1], strict=True):
            box.fill(text)
        page.keyboard.press("Control+Enter")
        expect(result.locator(".line").first).to_contain_text(
            f"B{interval(predictor.predict(texts, seats=24).iloc[1])}"
        )
        expect(page.locator(".verdict")).to_have_count(2)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360 and not page.locator("img").count()
        expect(page.get_by_text("What this must not be used for")).to_be_visible()


def test_a_token_values_and_a_file(values_run, tmp_path):
    (tmp_path / "posts.csv").write_text("Item ID;Text\n=a;Hello there\nb;You fool\n")
    (tmp_path / "wrong.csv").write_text("id,body\n1,Hello\n")
    with served(values_run / "fold_1", token="right") as (address, _), opened(address) as page:
        page.get_by_label("Token").fill("wrong")
        page.keyboard.press("Enter")
        expect(page.locator("#sign-in-error")).to_have_text("That token was not accepted.")
        page.get_by_label("Token").fill("right")
        page.keyboard.press("Enter")
        page.locator("textarea").first.fill("You fool")
        page.keyboard.press("Control+Enter")
        expect(page.locator("#error")).to_contain_text("Fill in all 4 values")
        expect(page.locator("#values-help")).to_contain_text("generate_values=true")
        page.get_by_label("Go on without values").check()
        page.get_by_label("crossed with").select_option("handedness")
        page.get_by_role("button", name="Predict").click()
        expect(page.locator("#prediction")).to_contain_text("(small groups)")

        page.get_by_label("Show groups by").select_option("")
        page.locator("#file").set_input_files(tmp_path / "wrong.csv")
        page.get_by_role("button", name="Score it").click()
        expect(page.locator("#file-error")).to_contain_text("wrong.csv has no column 'text'")
        page.locator("#file").set_input_files(tmp_path / "posts.csv")
        page.get_by_role("button", name="Score it").click()
        with page.expect_download() as download:
            page.get_by_text("Download predictions.csv").click()
        table = pd.read_csv(download.value.path())
        assert table["item_id"].tolist() == ["'=a", "b"]
        expect(page.locator("#prediction .line").first).to_contain_text(f"about {round(100 * table['rate'][1])}%")


def test_one_request_and_one_page_answer_every_question(questions_run, tmp_path):
    expected = Predictor.load(questions_run).predict(["you are a fool"], seats=24).set_index("question")
    with served(questions_run) as (address, _), opened(address) as page:
        rows = httpx.post(f"{address}/predict", json={"texts": ["you are a fool"], "seats": 24}).json()["predictions"]
        assert [row["question"] for row in rows] == list(expected.index)
        assert [row["rate"] for row in rows] == [*map(pytest.approx, expected["rate"][:3]), None]
        page.get_by_label("Text", exact=True).first.fill("you are a fool")
        page.get_by_role("button", name="Predict").click()
        lines = page.locator("#prediction .questions .line")
        expect(lines.nth(0)).to_contain_text("Too few positives")
        expect(lines.nth(1)).to_contain_text(interval(expected.loc["insult"]))
        expect(lines.nth(2)).to_contain_text(MARKUP)
        expect(lines.nth(3)).to_contain_text(f"Likeliest answer: {expected['answer']['severity']}")
        page.get_by_role("button", name="Add jurors").click()
        expect(page.locator("#verdict")).to_contain_text("insult")
        (tmp_path / "texts.csv").write_text("text\nIt is fine.\n")
        page.get_by_label("File").set_input_files(tmp_path / "texts.csv")
        page.get_by_role("button", name="Score it").click()
        expect(page.locator("#file-result")).to_contain_text("severity")
        assert "toxic" not in page.locator("main").text_content()
