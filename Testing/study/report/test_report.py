"""The report, in a real browser."""

import base64
import io
import re
import shutil
import subprocess
from collections import Counter

import numpy as np
import pytest
from PIL import Image

from SegQualityLib.study.report import worst
from Testing.support.reports import CASES, ODD, SHIFTS, browser, odd_study


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return odd_study(tmp_path_factory.mktemp("report"))


@pytest.fixture(scope="module")
def page(study):
    with browser() as chromium:
        page, unexpected = chromium.new_page(viewport={"width": 1280, "height": 1100}), []
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: unexpected.append(error))
        page.on("request", lambda request: unexpected.append(request.url))
        page.goto(study.report.as_uri())
        yield page
        assert [own for own in unexpected if not str(own).startswith("data:")] == [page.url]


def choose(page, measure="Dice", segment="B", subgroup="None", statistic="Median [IQR]"):
    labels = {"measure": measure, "segment": segment, "subgroup": subgroup, "statistic": statistic}
    page.evaluate(
        """labels => {
            const form = document.forms.choices;
            for (const [name, label] of Object.entries(labels))
                [...form[name].options].find(option => option.text === label).selected = true;
            form.dispatchEvent(new Event("change"));
        }""",
        labels,
    )
    page.wait_for_selector("#view[aria-busy=false]")


def cells(page, table):
    script = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent.trim()))"
    return page.locator(f"{table} tbody tr").evaluate_all(script)


def dots(page, strip):
    """The middle of each dot on the screen, in the order of the cases."""
    page.locator("#plot").scroll_into_view_if_needed()
    script = "dots => dots.map(d => d.getBoundingClientRect()).map(r => [r.x + 4, r.y + 4])"
    return page.locator("#plot .trace").nth(strip).locator(".point").evaluate_all(script)


def point_at(page, place, text):
    page.mouse.move(*place)
    script = "text => document.querySelector('#plot .hovertext')?.textContent.startsWith(text)"
    page.wait_for_function(script, arg=text)


def click(page, place, case):
    point_at(page, place, case)
    page.mouse.click(*place)


def shown_image(page, selector):
    source = page.get_attribute(f"#picture {selector}", "src")
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(source.split(",")[1]))))


def test_the_first_screen_answers_and_names_stay_text(page, study):
    choose(page, segment="All segments")
    # All 7 cases favour one side, which 2 of the 2 ** 7 patterns of signs do.
    lead = f"{ODD} is best by Q, and significantly better than far (p = {2 / 2**7:.3f})."
    assert lead in page.inner_text("#findings")
    assert [row[0] for row in cells(page, "#segments")] == [f"A {ODD}", "B"]
    assert page.title() == f"Segmentation study: {ODD}, far"
    assert page.locator("img:not([src^='data:'])").count() == 0
    assert study.folder.parent.name not in study.report.read_text("utf-8")


def test_every_dot_names_its_own_case_and_lies_at_its_value(page):
    choose(page)
    places, dice = dots(page, 0), 1 - np.array(SHIFTS[ODD]) / 8
    assert np.corrcoef([x for x, _ in places], dice)[0, 1] == pytest.approx(1)
    for place, case, value in zip(places, CASES, dice, strict=True):
        point_at(page, place, f"{case}Dice {value:.3f}")


def test_a_click_shows_that_cases_errors_as_a_radiologist_looks_over_the_scan(page):
    choose(page)
    click(page, dots(page, 0)[1], "b")
    page.wait_for_selector("#picture-title:text-matches('^b:')")
    errors, scan = shown_image(page, ".errors"), shown_image(page, "img:first-child")
    lacking, extra = (np.nonzero(errors == label)[1] for label in (1, 2))
    assert [len(own) / np.sum(errors > 2) for own in (lacking, extra)] == pytest.approx(
        [2 / 6] * 2, 0.08
    )
    # The box moved along an LPS image's first axis, to the patient's left, as the scan brightens.
    assert lacking.max() < extra.min()
    assert np.diff(scan[len(scan) // 2, len(scan) // 4 :: 8][:3].astype(int)).min() > 0
    assert page.locator("#picture .slice b").all_inner_texts() == ["R", "L", "A", "P"]


def test_a_miss_stands_at_the_end_of_a_distances_axis_and_has_a_picture(page):
    choose(page, "HD95 (mm)")
    missed, *found = dots(page, 1)
    assert missed[0] > max(x for x, _ in found)
    click(page, missed, "a")
    page.wait_for_selector("#picture figcaption:has-text('∞, missed')")
    assert set(np.unique(shown_image(page, ".errors"))) == {0, 1}


def test_tables_mark_the_best_and_the_significant_and_sort(page):
    choose(page, segment="All segments", statistic="Mean (SD)")
    near = 1 - np.array(SHIFTS[ODD]) / 8
    assert cells(page, "#overview")[0][1] == f"{near.mean():.3f}* ({near.std(ddof=1):.3f})"
    assert "†" in cells(page, "#overview")[1][1]
    for first in ("B", f"A {ODD}"):
        page.click("#segments th:has-text('far')")
        assert cells(page, "#segments")[0][0] == first
    page.click("#segments th:has-text('far')")
    page.click("#segments td:text-is('B')")
    page.wait_for_selector("#segments .chosen")
    assert cells(page, "#segments")[0][0] == "B"
    page.click("#segments th:has-text('Segment')")


def test_subgroups_stand_side_by_side(page):
    choose(page, subgroup="site")
    medians = [np.median(1 - np.array(SHIFTS[ODD][start::2]) / 8) for start in (0, 1)]
    assert [cell[:5] for cell in cells(page, "#segments")[1][1:3]] == [f"{m:.3f}" for m in medians]
    assert [len(dots(page, strip)) for strip in range(4)] == [4, 3, 4, 3]


@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_printing_cuts_nothing_and_has_the_tests(page, paper):
    if not shutil.which("pdftotext"):
        pytest.skip("Poppler is not installed.")
    choose(page, "HD (mm)", "All segments", "site")
    wanted = " ".join(
        c for t in ("#overview", "#segments", "#tests") for r in cells(page, t) for c in r
    )
    command = ["pdftotext", "-raw", "-", "-"]
    printed = subprocess.run(command, input=page.pdf(format=paper), capture_output=True).stdout
    shown, found = (Counter(re.findall(r"\d+\.\d+", text)) for text in (wanted, printed.decode()))
    assert shown and not shown - found
    assert "Holm" in printed.decode()


def test_a_printed_table_has_its_headings_on_every_page(page):
    if not shutil.which("pdftotext"):
        pytest.skip("Poppler is not installed.")
    choose(page)
    page.locator("#tests tbody").evaluate("body => body.innerHTML = body.innerHTML.repeat(90)")
    command = ["pdftotext", "-raw", "-", "-"]
    printed = subprocess.run(command, input=page.pdf(), capture_output=True).stdout.decode()
    sheets = [sheet for sheet in printed.split("\f") if sheet.count("0.016") > 9]
    assert len(sheets) > 1 and all("Favours" in sheet for sheet in sheets)


def test_a_phone_does_not_scroll_sideways(page):
    page.set_viewport_size({"width": 360, "height": 700})
    choose(page, subgroup="site")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.set_viewport_size({"width": 1280, "height": 1100})


def test_pictures_lose_their_scans_before_any_is_dropped(monkeypatch):
    pictures = {n: {"errors": "e" * 100, "scan": "s" * 1000} for n in range(4)}
    monkeypatch.setattr(worst, "MOST_BYTES", 2000)
    assert [bool(own["scan"]) for own in worst._within_size(pictures).values()] == [1, 0, 0, 0]
    monkeypatch.setattr(worst, "MOST_BYTES", 300)
    assert list(worst._within_size(pictures)) == [0, 1]
