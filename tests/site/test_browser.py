import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import sync_playwright
from support import SAMPLES, only

JENKINS_POLICY = "sandbox; default-src 'none'; img-src 'self'; style-src 'self'"
BROWSERS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)
PAGES = [
    "index.html",
    "jobs/index.html",
    "jobs/*1b-*/index.html",
    "jobs/*1b-*/incidents/*.html",
    "jobs/carrier-files-*/runs/920-*.html",
    "jobs/finance-nightly-*/runs/20270102*.html",
    "jobs/df-*/runs/2026*.html",
    "days/index.html",
    "days/2027-01-02.html",
    "incidents/index.html",
    "errors/index.html",
    "errors/[0-9a-f]*.html",
    "sources/index.html",
]


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, BROWSERS)))
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-quic"])


@pytest.fixture
def page(browser):
    page = browser.new_page()
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    page.close()
    assert errors == []


@pytest.fixture
def jenkins(sample_site):
    class Handler(SimpleHTTPRequestHandler):
        def end_headers(self):
            self.send_header("Content-Security-Policy", JENKINS_POLICY)
            super().end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=sample_site)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def names(page):
    return page.locator("table[data-filter] tbody tr:not(.group):visible th").all_inner_texts()


@pytest.mark.parametrize("served_by", ["file", "jenkins"])
def test_navigation(page, sample_site, jenkins, served_by):
    page.goto(f"{jenkins if served_by == 'jenkins' else sample_site.as_uri()}/index.html")
    for link, heading in [
        ("carrier_files", "carrier_files"),
        ("Incident", "carrier_files failed"),
        ("Every run with this cause", "1 run with this cause"),
        ("carrier_files", "carrier_files"),
        ("Latest run", "carrier_files"),
        ("← Previous", "carrier_files"),
        ("That day", "Fri 1 Jan 2027"),
        ("Sources", "Sources"),
    ]:
        page.get_by_role("link", name=link, exact=True).first.click()
        assert page.locator("h1").inner_text() == heading


def test_under_jenkinss_policy_pages_are_styled_and_whole_with_no_dead_controls(page, jenkins):
    page.goto(f"{jenkins}/index.html")
    assert page.locator(".days a.failed").first.bounding_box()["width"] == 14
    assert len(names(page)) == 21
    assert page.locator("input, select, button").count() == 0


def test_search_and_filters(page, sample_site):
    page.goto((sample_site / "index.html").as_uri())
    page.get_by_label("Search").fill("MT_ dim")
    assert names(page) == ["mt_customer_dim"]
    assert page.locator("output").inner_text() == "1 of 21 shown"
    page.get_by_label("Search").fill("")
    page.select_option("[name=status]", "Attention")
    assert names(page) == ["erp_archive_to_lake", "Shop DB → Snowflake"]
    page.select_option("[name=group]", "Finance")
    assert names(page) == ["erp_archive_to_lake"]
    page.select_option("[name=status]", "")
    page.select_option("[name=source]", "Hevo")
    assert names(page) == ["payments"]


def test_filtering_by_date_keeps_a_row_with_its_note(page, sample_site):
    page.goto(next(sample_site.glob("jobs/*1b-*/index.html")).as_uri())
    page.fill("[name=from]", "2026-12-17")
    page.fill("[name=to]", "2026-12-18")
    assert [name[:10] for name in names(page)] == ["2026-12-18", "2026-12-17"]
    assert page.locator("table[data-filter] .note:visible").count() == 1


def test_sorting_reads_durations_counts_and_statuses(page, sample_site):
    page.goto(next(sample_site.glob("jobs/*1b-*/index.html")).as_uri())
    for column, clicks, first in (
        ("Duration", 2, "2026-12-29"),
        ("Written", 1, "2026-12-17"),
        ("Verdict", 1, "2026-12-17"),
    ):
        page.get_by_role("button", name=column).click(click_count=clicks)
        assert names(page)[0].startswith(first)
    assert "ORA-01653" in page.locator("table[data-filter] tbody tr").nth(1).inner_text()


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_finds_nothing_serious(page, sample_site, scheme):
    page.emulate_media(color_scheme=scheme)
    serious = []
    for pattern in PAGES:
        page.goto(min(sample_site.glob(pattern)).as_uri())
        found = Axe().run(page).response["violations"]
        serious += [
            (pattern, each["id"], each["nodes"][0]["html"])
            for each in found
            if each["impact"] in ("serious", "critical")
        ]
    assert serious == []


def test_no_page_is_wider_than_a_phone(page, sample_site):
    page.set_viewport_size({"width": 360, "height": 700})
    for pattern in PAGES:
        page.goto(min(sample_site.glob(pattern)).as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == 360, pattern


def test_a_report_is_one_file_that_asks_for_nothing_else(cli, page):
    cli("report", SAMPLES / "informatica-streaming/clickstream.csv", "--latest", "--format", "html", "--out", "out")
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(address := only("out/*").absolute().as_uri())
    assert requested == [address]
    assert page.locator("svg.plot").first.bounding_box()["height"] == 160
