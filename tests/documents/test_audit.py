import csv
import hashlib
import io
import json
import shutil
from contextlib import chdir
from datetime import UTC, datetime
from pathlib import Path

import pikepdf
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import pkcs12
from support import NOW, SAMPLES, attachments, entry, pdf_pages, write

from reportgen.render.pdf.evidence import Manifest, report_id

AUDIT = ("audit", "--from", "2026-11-02", "--to", "2026-11-08", "--now", NOW)


def certificate(name):
    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name.from_rfc4514_string(f"CN={name}")
    dates = datetime(2020, 1, 1, tzinfo=UTC), datetime(2090, 1, 1, tzinfo=UTC)
    usage = x509.KeyUsage(True, True, False, False, False, True, False, False, False)
    made = (
        x509.CertificateBuilder(subject, subject, key.public_key(), 1, *dates)
        .add_extension(usage, True)
        .sign(key, hashes.SHA256())
    )
    write(
        f"{name}.p12",
        pkcs12.serialize_key_and_certificates(None, key, made, None, serialization.BestAvailableEncryption(b"open")),
    )
    write(f"{name}.pem", made.public_bytes(serialization.Encoding.PEM))


@pytest.fixture(scope="module")
def made(cli, tmp_path_factory):
    """A week of eleven records: a failure and its recovery, a missed night, a test, a repeat and a bad record."""
    with chdir(folder := tmp_path_factory.mktemp("audit")):
        write("in/a.json", [entry(0), entry(1), entry(2, error="Disk full", rows=0), entry(3, rows=500)])
        write("in/b.json", [entry(3, rows=500), entry(5), entry(6, rejected=7), entry(6, "draft", type="MTT_TEST")])
        write(
            "in/c.json",
            [
                entry(7, "stock", "Host is down", startedBy="operator"),
                entry(7, successSourceRows="many"),
                entry(9, "stock", "Down", runId=9),
            ],
        )
        write(
            "notes/disk.md",
            "+++\njob = 'orders'\nrun = 3\nticket = 'OPS-7'\nowner = 'Storage'\n+++\nThe disk was **grown**.",
        )
        write(
            "reportgen.toml",
            "[site]\nnotes = 'notes'\n[audit]\norganisation = 'Acme'\ncontrol_id = 'IT-9'\n"
            "prepared_by = 'Data team'\n[job.orders]\nschedule = '0 2 * * *'",
        )
        cli("history", "import", "in", exit_code=3)
        cli(*AUDIT, "--sample", 2, "--seed", "abc", "--out", "pack.pdf")
        certificate("signer")
        certificate("stranger")
        cli(*AUDIT, "--sign", "signer.p12", "--out", "signed.pdf", env={"REPORTGEN_SIGN_PASSPHRASE": "open"})
    return folder


@pytest.fixture(autouse=True)
def _a_copy_to_spoil(made):
    shutil.copytree(made, ".", dirs_exist_ok=True)


def test_page_one_gives_the_result_the_counts_and_the_open_exceptions():
    page = pdf_pages("pack.pdf")[0]
    for said in (
        "2 exceptions are open",
        "Of 6 production runs, 2 failed and 1 needed attention",
        "11 records read = 7 runs reported + 1 repeat + 2 filtered out + 1 unreadable",
        "1 export could not be read in full, 2 expected runs are missing and 1 run number is in no export",
        "Host is down",
        "Acme IT-9",
    ):
        assert said in page


def test_the_pack_has_all_that_an_auditor_asks_for():
    text = " ".join(pdf_pages("pack.pdf"))
    for said in (
        "From 2026-11-02T00:00:00+00:00, up to but not including 2026-11-09T00:00:00+00:00",
        hashlib.sha256(Path("reportgen.toml").read_bytes()).hexdigest(),
        hashlib.sha256(Path("in/b.json").read_bytes()).hexdigest(),
        "schedule: 0 2 * * *",
        "Missed, due 2026-11-05 02:00 and 2026-11-08 02:00. Run numbers in no export: 5.",
        "Total 7 5,500 5,493 7 0 0",
        "Failed No. 3, 2026-11-04 02:00 24h 00m Error: Disk full",
        "A person's note, not checked by reportgen. Owner: Storage. Ticket: OPS-7. The disk was grown.",
        "started by operator",
        "Counts do not prove values",
        "Prepared by Data team Reviewed by",
        "End of report",
    ):
        assert said in text
    assert "complian" not in text.lower()


def test_the_sample_can_be_drawn_again_from_its_seed():
    rows = csv.DictReader(io.StringIO(attachments("pack.pdf")["listing.csv"].decode("utf-8-sig")))
    numbers = [row["no"] for row in rows if row["test"] == "False"]
    drawn = sorted(sorted(numbers, key=lambda number: hashlib.sha256(f"abc:{number}".encode()).hexdigest())[:2])
    text = " ".join(pdf_pages("pack.pdf"))
    assert f"numbers {drawn[0]}, {drawn[1]}." in text
    assert text.count("What moved") == 2


def test_the_same_inputs_and_time_give_the_same_bytes(cli):
    cli("history", "import", "in/c.json", "in/b.json", "--history", "other.db", exit_code=3)
    cli("history", "import", "in/a.json", "--history", "other.db")
    cli(*AUDIT, "--sample", 2, "--seed", "abc", "--history", "other.db", "--out", "again.pdf")
    assert Path("again.pdf").read_bytes() == Path("pack.pdf").read_bytes()


def test_filters_and_the_zone_decide_the_population(cli):
    assert "1 run + 0 repeats" in cli(*AUDIT, "--job", "sto*", "--out", "some.pdf").stdout
    assert "Jobs: sto*" in pdf_pages("some.pdf")[0]
    cli("verify", "some.pdf", "--exports", "in")
    assert "= 6 runs" in cli(*AUDIT, "--timezone", "America/New_York", "--out", "west.pdf").stdout


def test_a_continuous_jobs_later_failure_and_counts_are_not_the_periods(cli):
    page = "Task Name,cdc\nLoad Type,Incremental Load\nStatus,Failed\n"
    page += "Start Time,2026-10-01 00:00\nEnd Time,2026-12-01 00:00\n"
    cli("history", "import", write("cdc.csv", page + "Records Read,900\nRecords Written,900\n"))
    result = cli(*AUDIT, "--job", "cdc", "--job", "typo", "--out", "cdc.pdf")
    assert "none failed" in result.stdout
    assert "No job in history matches --job typo" in result.stderr
    assert "Total 1 900* 900*" in " ".join(pdf_pages("cdc.pdf"))


def test_a_period_with_no_runs_is_not_a_pass(cli):
    cli("audit", "--from", "2020-01-01", "--to", "2020-01-31", "--out", "empty.pdf")
    assert "No runs in this period" in (page := pdf_pages("empty.pdf")[0])
    assert "not a pass" in page
    cli("verify", "empty.pdf")


def test_packs_are_pdfa_signed_or_not_and_long_or_short(cli, verapdf):
    cli("history", "import", write("long.json", [entry(2, f"job{at}") for at in range(320)]))
    cli(
        *AUDIT,
        "--out",
        "long.pdf",
        "--paper",
        "Letter",
        "--sign",
        "signer.p12",
        env={"REPORTGEN_SIGN_PASSPHRASE": "open"},
    )
    assert verapdf("pack.pdf", "signed.pdf", "long.pdf") == ["PASS 3a", "PASS 3a", "PASS 3b"]
    cli("verify", "long.pdf", "--trust", "signer.pem")


def test_verify_says_what_it_did_not_prove(cli):
    said = cli("verify", "pack.pdf", "--exports", "in").stdout
    assert "Read again, the exports give the same runs" in said
    assert "That the pages themselves are unaltered: the file is not signed" in said.partition("Not proved")[2]


def test_the_samples_pack_verifies_without_its_configuration(cli, sample_site):
    places = ("--history", sample_site.parent / "history.db", "--config", SAMPLES / "reportgen.toml")
    cli("audit", "--from", "2026-12-31", "--to", "2027-01-02", *places, "--out", "samples.pdf")
    assert (
        "No difference found"
        in cli("verify", "samples.pdf", "--exports", shutil.copytree(SAMPLES, "handed-over")).stdout
    )


def test_a_changed_or_missing_export_is_named(cli):
    write("in/a.json", [entry(1)])
    Path("in/b.json").unlink()
    said = cli("verify", "pack.pdf", "--exports", "in", exit_code=1).stdout
    assert "The export a.json was changed" in said
    assert "The export b.json is missing" in said


def replace_attachments(files, keywords=None):
    with pikepdf.open("pack.pdf", allow_overwriting_input=True) as pdf:
        for name, content in files.items():
            pdf.attachments[name] = content
        if keywords:
            pdf.docinfo["/Keywords"] = keywords
        pdf.save()


@pytest.mark.parametrize("name", ["listing.csv", "facts.json", "manifest.json", "extra.txt"])
def test_a_changed_attachment_is_found(cli, name):
    replace_attachments(
        {name: attachments("pack.pdf").get(name, b"").replace(b"1000", b"1001").replace(b"5500", b"5501")}
    )
    assert "Differences" in cli("verify", "pack.pdf", exit_code=1).stdout


def test_a_forgery_with_a_matching_manifest_is_found_by_reading_the_exports_again(cli):
    files = attachments("pack.pdf")
    facts = files["facts.json"].replace(b'"status":"Failed"', b'"status":"Success"')
    manifest = json.loads(files["manifest.json"])
    manifest["attachments"][1] |= {"sha256": hashlib.sha256(facts).hexdigest(), "size": len(facts)}
    manifest["report_id"] = report_id(Manifest.model_validate(manifest))
    replace_attachments({"facts.json": facts, "manifest.json": json.dumps(manifest).encode()}, manifest["report_id"])
    cli("verify", "pack.pdf")
    assert "do not give these runs as reported" in cli("verify", "pack.pdf", "--exports", "in", exit_code=1).stdout


def test_intact_is_told_from_trusted(cli):
    assert "intact but not trusted" in cli("verify", "signed.pdf").stdout
    assert "The signature is trusted" in cli("verify", "signed.pdf", "--trust", "signer.pem").stdout
    assert "not trusted" in cli("verify", "signed.pdf", "--trust", "stranger.pem", exit_code=1).stdout
    assert "not signed" in cli("verify", "pack.pdf", "--trust", "signer.pem", exit_code=1).stdout


def test_any_changed_signed_byte_is_found(cli):
    signed = Path("signed.pdf").read_bytes()
    unsigned_part = range(signed.index(b"/Contents <"), signed.index(b">", signed.index(b"/Contents <")))
    for at in [*range(10, len(signed), len(signed) // 12), signed.index(b"/ByteRange") + 3, len(signed) - 60]:
        if at not in unsigned_part:
            cli("verify", write("changed.pdf", signed[:at] + bytes([signed[at] ^ 1]) + signed[at + 1 :]), exit_code=1)
    cli("verify", write("longer.pdf", signed + b"\n% added\n"), exit_code=1)


def test_a_wrong_passphrase_is_refused_before_any_work(cli):
    result = cli(
        *AUDIT, "--sign", "signer.p12", "--out", "no.pdf", env={"REPORTGEN_SIGN_PASSPHRASE": "shut"}, exit_code=2
    )
    assert "passphrase is wrong" in result.stderr
    assert not Path("no.pdf").exists()
