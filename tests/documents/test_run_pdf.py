import csv
import io
import json
import os
import re
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pikepdf
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import NOW, REPORTGEN, SAMPLES, Page, attachments, entry, file_run, only, pdf_pages, write

from reportgen.render import run_files
from reportgen.render.pdf.measure import width_of, wrapped

REPORT = ("report", "--format", "pdf", "--out", "out")


def many(count, name="file_%05d.csv"):
    return [(name % at, "Failed" if at == count - 1 else "Success", "") for at in range(count)]


def words_of(path):
    """Each word's page width, left and right."""
    boxes = subprocess.run(["pdftotext", "-bbox", path, "-"], capture_output=True, check=True).stdout.decode()
    return [(float(left), float(right)) for left, right in re.findall(r'xMin="([\d.-]+)"[^>]*xMax="([\d.-]+)"', boxes)]


def test_every_sample_pdf_is_tagged_pdfa(sample_site, verapdf):
    assert verapdf(*sample_site.rglob("*.pdf")) == ["PASS 3a"] * 21


def test_a_long_run_prints_every_row_under_headers_page_numbers_and_bookmarks(cli, verapdf):
    cli(*REPORT, write("files.csv", file_run(many(1000), state="Failed")), "--paper", "letter")
    pdf = only("out/*.pdf")
    pages = pdf_pages(pdf)
    assert all(part in pages[0] for part in ("partner_files", "Failed", "What moved", "file_00999.csv"))
    assert len(set(re.findall(r"file_\d{5}", " ".join(pages)))) == 1000
    report_id = json.loads(attachments(pdf)["manifest.json"])["report_id"]
    for number, page in enumerate(pages, start=1):
        assert f"Page {number} of {len(pages)}" in page
        assert report_id in page
        assert "partner_files" in page
    assert all("File Transfer type Status" in page for page in pages[3:-1])
    assert "End of report" in pages[-1]
    with pikepdf.open(pdf) as document, document.open_outline() as outline:
        assert [float(side) for side in document.pages[5].MediaBox] == [0, 0, 612, 792]
        assert "All transfer events" in [item.title for item in outline.root[0].children]
    assert verapdf(pdf) == ["PASS 3b"]


def test_past_the_limit_page_one_points_to_the_csv(cli, monkeypatch):
    monkeypatch.setattr(run_files, "PRINTED_ROWS", 200)
    cli("report", "--out", "out", write("files.csv", file_run(many(300), state="Failed")))
    pages = pdf_pages(only("out/*.pdf"))
    assert "The first 200 are printed, exceptions first; the rest is in the attached listing.csv" in pages[0]
    assert "file_00250" not in " ".join(pages)
    assert b"file_00250" in attachments(only("out/*.pdf"))["listing.csv"]
    assert any(link.startswith("data:text/csv") for link in Page(only("out/*.html")).links)
    cli(*REPORT, "files.csv", "--all-rows")
    assert "file_00250" in " ".join(pdf_pages(only("out/*.pdf")))


@pytest.mark.parametrize("count", [3, 200], ids=["laid out", "drawn"])
def test_long_names_and_remarks_wrap_inside_the_margins(cli, count):
    name, remark = "N" * 300 + "NAMEEND", "word " * 3000 + "R" * 400 + "REMARKEND"
    cli(*REPORT, write("files.csv", file_run([*many(count), (name, "Failed", remark)], job="J" * 150, state="Failed")))
    pdf = only("out/*.pdf")
    assert all(left > 44 and right < 552 for left, right in words_of(pdf))
    text = subprocess.run(["pdftotext", "-raw", pdf, "-"], capture_output=True, check=True).stdout.decode()
    assert text.count("N") > 300
    assert "R" * 100 + "REMARKEND" in "".join(text.split())


@given(st.text("ab W/_\n売", max_size=200), st.integers(12, 300))
def test_wrapping_loses_nothing_and_overruns_nothing(text, room):
    lines = wrapped(text, room)
    assert "".join("".join(lines).split()) == "".join(text.split())
    assert all(width_of(line) <= room + 1e-6 for line in lines)


@pytest.mark.parametrize("count", [0, 200], ids=["laid out", "drawn"])
def test_other_scripts_print_and_a_character_with_no_font_shows_its_code_point(cli, verapdf, count):
    names = ["Отчёт.csv", "ანგარიში.csv", "דוח.csv", "تقرير.csv", "売上😀.csv", "odd_\U000f0001.csv"]
    result = cli(
        *REPORT,
        write("files.csv", file_run([*((name, "Success", "") for name in names), *many(count)])),
        "--encoding",
        "utf-8",
    )
    pdf = only("out/*.pdf")
    text = " ".join(pdf_pages(pdf))
    assert all(name in text for name in ("Отчёт.csv", "ანგარიში.csv", "odd_[U+F0001].csv"))
    assert "U+F0001" in result.stderr
    assert "printed as its code point" in pdf_pages(pdf)[0]
    assert names[-1].encode() in attachments(pdf)["listing.csv"]
    assert verapdf(pdf)[0].startswith("PASS")


def test_a_drawn_table_prints_more_characters_than_one_embedded_font_holds(cli, verapdf):
    letters = [chr(code) for code in (*range(0xC0, 0x130), *range(0x3B1, 0x3C9), *range(0x410, 0x450))]
    names = [f"({letter})\\{other}.csv" for letter, other in zip(letters, letters[::-1], strict=True)]
    cli(*REPORT, write("files.csv", file_run([(name, "Success", "") for name in names])), "--encoding", "utf-8")
    pdf = only("out/*.pdf")
    assert set(names) <= set(" ".join(pdf_pages(pdf)).split())
    assert verapdf(pdf) == ["PASS 3b"]


@pytest.mark.parametrize("count", [3, 200], ids=["laid out", "drawn"])
def test_the_same_run_gives_the_same_bytes_in_another_process(cli, count):
    cli(*REPORT, write("files.csv", file_run(many(count))))
    subprocess.run([*REPORTGEN, *REPORT[:-1], "again", "files.csv"], check=True, env=os.environ | {"TZ": "Asia/Tokyo"})
    assert only("again/*.pdf").read_bytes() == only("out/*.pdf").read_bytes()
    assert "0 PDFs newly made" in cli(*REPORT, "files.csv").stdout


def test_the_listing_is_safe_to_open_in_a_spreadsheet(cli):
    formulas = ["=1+1", "+1", "-1", "@SUM(A1)"]
    cli(*REPORT, write("files.csv", file_run([(formula, "Failed", formula) for formula in formulas], job="=job")))
    rows = list(csv.reader(io.StringIO(attachments(only("out/*.pdf"))["listing.csv"].decode("utf-8-sig"))))
    assert sorted(row[1] for row in rows if row[0] == "file") == sorted(f"'{formula}" for formula in formulas)
    assert not [cell for row in rows for cell in row if cell.startswith(("=", "+", "-", "@"))]


def test_originals_are_attached_only_on_request(cli):
    export = write("in/log.json", [entry(0)])
    cli(*REPORT, export)
    assert sorted(attachments(only("out/*.pdf"))) == ["facts.json", "listing.csv", "manifest.json"]
    cli(*REPORT, export, "--attach-exports", "in")
    assert export.read_bytes() in attachments(only("out/*.pdf")).values()
    cli("verify", only("out/*.pdf"))


def test_each_report_gets_only_its_own_originals_even_from_a_zip(cli):
    exports = [write(f"in/{job}.json", [entry(0, job)]) for job in ("orders", "stock")]
    cli(*REPORT, "in", "--attach-exports", shutil.make_archive("kept", "zip", "in"))
    for export in exports:
        attached = attachments(only(f"out/{export.stem}_*.pdf")).values()
        assert [each for each in exports if each.read_bytes() in attached] == [export]
    assert "have changed: stock.json" in cli(*REPORT, "in", "--attach-exports", exports[0], exit_code=2).stderr


def test_a_file_name_is_not_taken_for_the_reports_folder(cli):
    assert "give a folder" in cli("report", write("log.json", [entry(0)]), "--out", "one.pdf", exit_code=2).stderr


def test_a_pdf_fetches_nothing(cli):
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        local = write("local.txt", "local secret").absolute().as_uri()
        lures = f'<img src="http://127.0.0.1:{server.server_port}/a.png" alt=""><link rel="attachment" href="{local}">'
        write("own/paper_run.html", "{% extends 'paper.html' %}{% block content %}" + lures + "{% endblock %}")
        write("reportgen.toml", "[site]\ntemplates = 'own'")
        cli(*REPORT, write("log.json", [entry(0)]))
        server.shutdown()
    assert asked == []
    assert b"local secret" not in attachments(only("out/*.pdf")).values()


def test_reports_come_from_history_through_filters(cli, sample_site):
    def reported(*filters):
        places = ("--history", sample_site.parent / "history.db", "--config", SAMPLES / "reportgen.toml")
        cli("report", "--format", "html", "--out", out := str(len(list(Path().iterdir()))), *places, *filters)
        return sorted(path.name.rpartition("_")[0] for path in Path(out).iterdir())

    assert reported("--job", "mt_orders*", "--from", "2026-12-16", "--to", "2026-12-16") == [
        "mt-orders-fact_2026-12-16-020008"
    ]
    assert reported("--run", "920") == ["carrier-files_2027-01-02-030004"]
    assert reported("--source", "hevo", "--group", "finance", "--latest") == ["payments_2027-01-02-040000"]


@pytest.mark.parametrize("command", [["build", "--now", NOW], ["report"]])
def test_without_pango_the_html_is_written_and_the_message_says_what_to_install(command):
    write("broken/weasyprint.py", "raise OSError('cannot load library pango-1.0-0')")
    arguments = [*REPORTGEN, *command, write("log.json", [entry(0)]), "--out", "out"]
    result = subprocess.run(
        arguments, env=os.environ | {"PYTHONPATH": "broken"}, capture_output=True, text=True, check=False
    )
    assert result.returncode == 4
    assert re.search(r"Pango is missing. To get it: .*(install|add|-S) .*pango", result.stderr)
    pages = [Page(path) for path in Path("out").rglob("*.html")]
    assert any("What moved" in page.text for page in pages)
    assert not [link for page in pages for link in page.links if link.endswith(".pdf")]


@pytest.mark.parametrize("jobs", [1, 4], ids=["in one process", "in workers"])
def test_making_pdfs_leaves_no_fonts_in_the_temporary_folder(jobs):
    Path("temporary").mkdir()
    arguments = [*REPORTGEN, *REPORT, write("log.json", [entry(0, f"job{at}") for at in range(jobs)])]
    result = subprocess.run(arguments, env=os.environ | {"TMPDIR": "temporary"}, capture_output=True, check=True)
    assert (result.stderr, list(Path("temporary").rglob("weasyprint*"))) == (b"", [])
