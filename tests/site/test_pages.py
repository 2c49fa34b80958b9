import json
import re
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest
from support import NOW, SAMPLES, Page, attachments, entry, file_run, files_of, morning, only, pdf_pages, write

BUILD = ("build", "--pdf", "none", "--now", NOW)
ATOM = "{http://www.w3.org/2005/Atom}"


def assert_links_work(site):
    site = Path(site).resolve()
    linked = set()
    for path in site.rglob("*.html"):
        for link in Page(path).links:
            target = (path.parent / unquote(link.partition("#")[0] or path.name)).resolve()
            assert target.is_file() and target.is_relative_to(site), f"{path}: {link}"
            linked.add(target)
    assert {path for path in site.rglob("*") if path.suffix in (".html", ".pdf", ".csv")} <= linked


def status():
    return json.loads(Path("site/status.json").read_text())


def test_every_link_of_the_sample_site_works_and_every_page_is_linked(sample_site):
    assert_links_work(sample_site)


def test_every_run_has_a_page_and_each_jobs_latest_a_pdf(sample_site):
    assert len(list(sample_site.glob("jobs/*/runs/*.html"))) == 188
    assert len(list(sample_site.glob("jobs/*/runs/*.pdf"))) == 21
    assert [path.name[:4] for path in sample_site.glob("jobs/carrier-files-*/runs/*.pdf")] == ["920-"]


def test_pages_have_no_inline_style_or_script(sample_site):
    for path in sample_site.rglob("*.html"):
        for tag, attributes in Page(path).elements:
            assert tag != "style" and (tag != "script" or "src" in attributes)
            assert not [name for name in attributes if name == "style" or name.startswith("on")]


def test_the_overview_leads_with_what_is_wrong(sample_site):
    text = Page(sample_site / "index.html").text
    sentence = "Of 20 jobs, 1 is failing, 1 has missed a run and 2 need attention."
    order = [sentence, "Data as of Sat 2 Jan 2027, 06:30 CET", "Needs attention now", "carrier_files", "Jobs by day"]
    assert sorted(order, key=text.index) == order


def test_a_run_page_answers_the_readers_questions_in_order(sample_site):
    text = Page(next(sample_site.glob("jobs/carrier-files-*/runs/920-*.html"))).text
    order = [
        "The vendor says Failed",
        "Access denied",
        "What moved",
        "What needs attention",
        "When each part ran",
        "nightly_0300",
        "rows 1–23",
    ]
    assert sorted(order, key=text.index) == order


@pytest.mark.parametrize("page", ["index.html", "jobs/finance-nightly-*/runs/20270102*.html", "jobs/*1b-*/index.html"])
def test_layout(sample_site, page, snapshot):
    """The headings and tables of each kind of page."""
    html = next(sample_site.glob(page)).read_text()
    outline = re.findall(r"<(h[123]|thead)[^>]*>(.*?)</\1>", html, re.DOTALL)
    assert [(tag, " ".join(re.sub("<[^>]+>", " ", inner).split())) for tag, inner in outline] == snapshot


def test_old_data_is_never_green(cli):
    cli(*BUILD, write("log.json", [entry(0)]))
    assert (status()["standing"], status()["stale"]) == ("no data", True)
    assert "This data is 62 days old" in Page("site/index.html").text
    assert json.loads(only("site/jobs/*/badge.json").read_text())["message"] == "no data"
    cli("build", "--pdf", "none", "--now", morning(0))
    assert (status()["standing"], status()["sentence"]) == ("ok", "The one job is all right.")


@pytest.mark.parametrize("records", [[], [entry(62, type="MTT_TEST")]], ids=["nothing", "only a test"])
def test_no_data_is_never_green(cli, records):
    cli(*BUILD, write("log.json", records))
    assert status()["standing"] == json.loads(Path("site/badge.json").read_text())["message"] == "no data"
    assert_links_work("site")


def test_a_job_that_has_long_been_silent_is_not_green(cli):
    cli(*BUILD, write("log.json", [entry(0, "silent"), entry(62)]))
    assert [job["standing"] for job in status()["jobs"]] == ["ok", "quiet"]
    assert status()["sentence"] == "The one active job is all right; 1 other has no recent run."


def test_a_designers_test_is_kept_but_decides_nothing(cli):
    cli(*BUILD, write("log.json", [entry(61), entry(62, error="Oops", type="MTT_TEST")]))
    assert (status()["standing"], status()["jobs"][0]["success_rate"]) == ("ok", 1)
    assert "designer's test" in Page(only("site/jobs/*/runs/63-*.html")).text


def test_an_incident_runs_from_the_first_failure_to_the_recovery(cli):
    stopped = "The job was stopped by user admin."
    cli(*BUILD, write("log.json", [entry(0), entry(1, error="Disk full"), entry(2, error=stopped), entry(3)]))
    text = Page(only("site/jobs/*/incidents/*.html")).text
    assert "Recovered After 2d 0h" in text
    assert "Disk full" in text


def test_a_failure_that_a_restart_overwrote_stays_an_incident_and_an_exception(cli):
    failed, restarted = sorted((SAMPLES / "informatica-mass-ingestion").iterdir())
    cli(*BUILD, failed)
    incident = only("site/jobs/*/incidents/*.html")
    cli(*BUILD, restarted)
    assert "Recovered After 5h 32m" in Page(incident).text
    assert "1 recovered" in cli("summary", restarted).stdout
    assert (
        "1 exception, none open" in cli("audit", "--from", "2026-12-27", "--to", "2026-12-27", "--out", "a.pdf").stdout
    )
    assert "Of 1 production run, 1 failed and then restarted." in pdf_pages("a.pdf")[0]
    assert "Failed A restart, 2026-12-27 09:46 5h 32m An earlier export said Failed" in " ".join(pdf_pages("a.pdf"))
    assert_links_work("site")


def test_the_wait_for_a_restart_does_not_make_a_run_slow(cli):
    usual = [entry(night) for night in range(20)]
    cli(*BUILD, write("a.json", [*usual, entry(20, error="Disk full")]), write("b.json", [entry(20, seconds=9000)]))
    said = cli("audit", "--from", "2026-11-21", "--to", "2026-11-21", "--out", "a.pdf").stdout
    assert "1 exception, none open. Of 1 production run, 1 failed and then restarted." in said


def test_a_restart_that_rejects_rows_leaves_its_exception_open(cli):
    failed, restarted = sorted((SAMPLES / "informatica-mass-ingestion").iterdir())
    cli(
        *BUILD, failed, write("restarted.csv", restarted.read_text().replace("208114,0,208114,0", "208114,0,208100,14"))
    )
    said = cli("audit", "--from", "2026-12-27", "--to", "2026-12-27", "--out", "a.pdf").stdout
    assert "1 exception is open. Of 1 production run, 1 needed attention." in said
    assert "An earlier export said Failed" in " ".join(pdf_pages("a.pdf"))


def test_a_run_dated_in_the_future_does_not_make_old_data_fresh(cli):
    cli(*BUILD, write("log.json", [entry(0), entry(13000, "mistyped")]))
    assert (status()["stale"], status()["data_as_of"]) == (True, "2026-11-01T02:00:00Z")
    assert "which is in the future" in Page("site/index.html").text


def test_namesakes_are_told_apart_and_a_misspelt_job_setting_gets_a_notice(cli):
    write("reportgen.toml", "[job.order]\nmax_rejected = 0")
    said = cli(*BUILD, write("log.json", [entry(0, objectId=name, id=name) for name in ("A0001", "B0001")])).stderr
    assert [job["title"] for job in status()["jobs"]] == ["orders (…A0001)", "orders (…B0001)"]
    assert "The settings for the job 'order' match no job in history. Did you mean 'orders'?" in said


def test_a_run_says_how_it_differs_from_the_one_before(cli):
    def page(day, status, *tables):
        rows = "".join(f"{name},{state},5,5\n" for name, state in tables)
        pairs = f"Mass Ingestion Specification,copy\nStart Time,2026-11-0{day} 02:00\nStatus,{status}\n"
        return f"{pairs}\nIngestion Objects,Status,Source Rows,Target Rows\n{rows}"

    write("in/1.csv", page(1, "Completed", ("KEPT", "Completed"), ("GONE", "Completed")))
    write("in/2.csv", page(2, "Completed", ("KEPT", "Failed"), ("FRESH", "Completed")))
    cli(*BUILD, "in")
    text = Page(only("site/jobs/*/runs/20261102*.html")).text
    for change in ("Newly failed: KEPT.", "New in this run: FRESH.", "No longer there: GONE."):
        assert change in text


def test_a_run_shows_what_an_earlier_export_said(sample_site):
    text = Page(next(sample_site.glob("jobs/warehouse-to-hive-*/runs/*.html"))).text
    assert "Failed warehouse_failed.csv" in text
    assert "Completed warehouse_restarted.csv (current)" in text


def test_a_long_run_is_paged_with_exceptions_first_and_a_csv_of_all(cli):
    events = [(f"file_{at:04}.csv", "Failed" if at == 1400 else "Success", "") for at in range(1500)]
    cli(*BUILD, write("files.csv", file_run(events, state="Failed")))
    first, second, third = (
        Page(path).text for path in sorted(Path().glob("site/jobs/*/runs/*.html"), key=lambda path: path.stem)
    )
    assert first.partition("All files")[2].index("file_1400") < first.partition("All files")[2].index("file_0000")
    assert set(re.findall(r"file_\d+.csv", first + second + third)) == {name for name, _, _ in events}
    assert only("site/jobs/*/runs/*.csv").read_text(encoding="utf-8-sig").count('\n"file",') == 1500
    assert_links_work("site")


def test_long_lists_are_paged(cli):
    for night in range(420):
        write(f"in/{night}.json", [entry(night, error="Down" * (night % 2))])
    cli(*BUILD, "in")
    assert_links_work("site")
    assert [
        len(list(Path("site").glob(pattern))) for pattern in ("jobs/*/runs-*", "incidents/page-*", "sources/page-*")
    ] == [3, 2, 3]


def test_many_jobs_are_paged_worst_first(cli):
    cli(*BUILD, write("log.json", [entry(62, f"job{at:03}", "Down" * (at == 199)) for at in range(200)]))
    assert "job199" in Page("site/index.html").text
    assert "job198" in Page("site/overview-2.html").text
    assert_links_work("site")


def test_a_setting_bounds_run_pages_and_history_keeps_everything(cli):
    write("reportgen.toml", "[site]\nrun_page_days = 3")
    write("log.json", [entry(night, error="Down" * (night == 50)) for night in range(45, 63)])
    assert "18 runs" in cli(*BUILD, "log.json").stdout
    assert len(list(Path().glob("site/jobs/*/runs/*.html"))) == 4
    assert_links_work("site")


def test_a_night_rewrites_only_what_it_changes(cli):
    cli(
        "build", write("a.json", [entry(night, job) for night in range(5) for job in ("orders", "stock")]), "--now", NOW
    )
    before = {path: path.stat().st_mtime_ns for path in Path("site").rglob("runs/*")}
    assert "1 PDF" in cli("build", write("b.json", [entry(5)]), "--now", NOW).stdout
    changed = [path for path, time in before.items() if not path.exists() or path.stat().st_mtime_ns != time]
    assert sorted((path.name[0], path.suffix, "orders" in str(path)) for path in changed) == [
        ("5", ".html", True),
        ("5", ".pdf", True),
    ]


def test_a_build_removes_only_its_own_files(cli):
    cli(*BUILD, write("log.json", [entry(0, error="Down")]))
    theirs = [write(name, "mine") for name in ("site/CNAME", "site/errors/ours.html", "site/jobs/notes.txt")]
    write("outside.txt", "mine")
    with Path("site/.reportgen-site").open("a") as manifest:
        manifest.write(f"../outside.txt\n{Path('outside.txt').absolute()}\n")
    cli(*BUILD, "--public")
    assert list(Path("site/errors").iterdir()) == [theirs[1]]
    assert [path.read_text() for path in (*theirs, Path("outside.txt"))] == ["mine"] * 4


def test_somebody_elses_site_is_not_written_over(cli):
    write("site/index.html", "<h1>Our home page</h1>")
    assert "not written by reportgen" in cli(*BUILD, write("log.json", [entry(0)]), exit_code=2).stderr
    assert files_of("site") == {"index.html": b"<h1>Our home page</h1>"}


def test_a_site_among_the_exports_is_not_read_as_one(cli):
    write("files.csv", file_run([(f"f{at}", "Success", "") for at in range(300)]))
    cli(*BUILD, ".")
    again = cli(*BUILD, ".")
    assert (again.stderr, again.stdout[:13]) == ("", "Read 1 export")


@pytest.mark.parametrize(
    "name", ["<script>alert(1)</script>", "../../../escaped", 'a" onmouseover="x', "CON", "日本語", "%s {0} {{ 7*7 }}"]
)
def test_a_jobs_name_stays_text_and_inside_the_site(cli, name):
    write("in/log.json", [entry(61, name, error=name, id=name, startedBy=name), entry(62, name)])
    cli(*BUILD, "in", "--out", "a/b/site")
    assert {path.name for path in Path().iterdir()} == {"in", "a", ".reportgen"}
    assert [path.name for path in Path("a/b").iterdir()] == ["site"]
    assert_links_work("a/b/site")
    for path in Path("a").rglob("*.html"):
        page = Page(path)
        assert [attributes.get("src", "")[-7:] for tag, attributes in page.elements if tag == "script"] == ["site.js"]
        assert not any("onmouseover" in attributes for _, attributes in page.elements)
    assert name in Page("a/b/site/index.html").text
    for path in [*Path("a").rglob("*.svg"), Path("a/b/site/feed.xml")]:
        assert not ElementTree.parse(path).findall(".//{*}script")


@pytest.mark.parametrize("base", ["", "https://example.com/status/"])
def test_the_feed_has_an_entry_for_each_incident_with_a_lasting_id(cli, base):
    def entries():
        feed = ElementTree.parse("site/feed.xml").getroot()
        for element in (feed, *feed.findall(f"{ATOM}entry")):
            assert [len(element.findall(ATOM + name)) for name in ("id", "title", "updated")] == [1, 1, 1]
        assert feed.findtext(f"{ATOM}author/{ATOM}name")
        return [
            (each.findtext(f"{ATOM}id"), each.findtext(f"{ATOM}title"), each.find(f"{ATOM}link").get("href"))
            for each in feed.findall(f"{ATOM}entry")
        ]

    cli(*BUILD, write("a.json", [entry(0, error="Down")]), "--base-url", base)
    [(first_id, title, link)] = entries()
    assert (first_id[:9], title) == ("urn:uuid:", "orders is failing")
    assert Path("site", link.removeprefix(base)).is_file() and link.startswith(base)
    cli(*BUILD, write("b.json", [entry(1)]), "--base-url", base)
    assert entries() == [(first_id, "orders failed, and recovered after 24h 00m", link)]


def test_badges(sample_site):
    assert json.loads((sample_site / "badge.json").read_text()) == {
        "schemaVersion": 1,
        "label": "data jobs",
        "message": "1 failed",
        "color": "b92d26",
    }
    assert ElementTree.parse(next(sample_site.glob("jobs/payments-*/badge.svg"))).findtext("{*}title") == "payments: ok"


def test_title_logo_accent_zone_and_templates_are_the_users(cli):
    write("own/logo.svg", '<svg xmlns="http://www.w3.org/2000/svg"/>')
    write("own/templates/days.html", "{% extends 'layout.html' %}{% block content %}Our own days{% endblock %}")
    write(
        "own/settings.toml",
        "[site]\ntitle = 'Acme'\nlogo = 'logo.svg'\naccent = '#ffcc00'\n"
        "timezone = 'Asia/Tokyo'\ntemplates = 'templates'",
    )
    build = (*BUILD, write("log.json", [entry(0)]), "--config", "own/settings.toml")
    cli(*build)
    page = Page("site/index.html")
    assert "assets/logo.svg" in page.links
    assert "Acme" in page.text
    assert "11:01 JST" in page.text
    assert "--brand: #ffcc00" in Path("site/assets/site.css").read_text()
    assert "Our own days" in Page("site/days/index.html").text
    write("own/templates/days.html", "{% if %}")
    assert "days.html, line 1" in cli(*build, exit_code=2).stderr


def test_public_mode_leaves_messages_people_hosts_and_file_names_out_of_every_file(cli):
    write(
        "reportgen.toml",
        "[site]\nnotes = 'notes'\n[job.'*']\nowner = 'private_owner'\nexpected_difference = 'private_reason'",
    )
    write("notes/private_note.md", "+++\njob = 'orders'\nrun = 63\nticket = 'private_ticket'\n+++\nprivate_text")
    steps = [{"txName": "private_target_csv", "txType": "TARGET", "successRows": 0, "failedRows": 7}]
    failed = entry(
        62,
        error="private_message",
        rejected=7,
        startedBy="private_person",
        agentId="private_host",
        transformationEntries=steps,
    )
    write("in/private_log.json", [entry(61, state="private_status"), failed])
    write(
        "in/private_files.csv", file_run([(f"private_{at}.csv", "Quarantined", "private_remark") for at in range(250)])
    )
    write("in/private_broken.json", "[{")
    cli("build", "in", "--now", NOW, exit_code=3)
    cli("build", "--now", NOW, "--public")
    written = {name: content for name, content in files_of("site").items() if not name.endswith(".pdf")}
    for pdf in Path("site").rglob("*.pdf"):
        written |= {f"{pdf} {name}": content for name, content in attachments(pdf).items()}
        written[str(pdf)] = " ".join(pdf_pages(pdf)).encode()
    assert len([name for name in written if name.endswith("facts.json")]) == 2
    assert [name for name, content in written.items() if b"private" in content or "private" in name] == []
    assert "Rejected 7" in Page(only("site/jobs/*/runs/63-*.html")).text
    assert_links_work("site")


def test_notes_appear_as_peoples_and_alter_no_fact(cli):
    write("log.json", [entry(0, error="Down"), entry(1, error="Down")])
    cli(*BUILD, "log.json")
    before = status()
    write("reportgen.toml", "[site]\nnotes = 'notes'")
    write(
        "notes/job.md",
        "+++\njob = 'orders'\n+++\nFeeds **finance**. <b>raw</b> ![x](//example.com/x) [y](javascript:alert(1))",
    )
    write(
        "notes/incident.md",
        "+++\njob = 'orders'\nincident = 2026-11-02\ncause = 'A cable'\nowner = 'Network'\nticket = 'OPS-1'\n+++\n",
    )
    write("notes/stray.md", "+++\njob = 'orders'\nrun = 99\n+++\n")
    assert "stray.md names a job, run or incident that history does not have" in cli("build", "--now", NOW).stderr
    job = Page(only("site/jobs/*/index.html"))
    assert "A person's note, from job.md" in job.text
    assert "Feeds finance. <b>raw</b>" in job.text
    assert not [tag for tag, _ in job.elements if tag == "img"]
    assert not [link for link in job.links if link.startswith("javascript")]
    for path in (only("site/jobs/*/incidents/*.html"), *Path().glob("site/jobs/*/runs/*.html")):
        assert "Cause A cable Owner Network Ticket OPS-1" in Page(path).text
    assert "OPS-1" in pdf_pages(only("site/jobs/*/runs/*.pdf"))[0]
    assert status() == before
