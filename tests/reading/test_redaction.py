import json
from pathlib import Path

import pytest
from reading.invented import FILES, HEVO_HEADER, PAGES, SESSION_LOG, changed, hevo_job
from support import entry, file_run, write

from reportgen.redact import MASK, clean, clean_name

SECRET = "invented9value"


@pytest.mark.parametrize(
    "template",
    [
        "jdbc:postgresql://db/hr?user=etl&password=%s&ssl=true",
        "Server=db;Uid=etl;Pwd=%s;Database=hr",
        "Endpoint=x;Key=%s;Entity=y",
        "jdbc:oracle:thin:etl/%s@db:1521",
        "sftp://etl:%s@files.example.com/out",
        "etl:%s@tcp(db:3306)/hr",
        "https://example.com/blob?sig=%s&se=1",
        "Authorization: Basic %s",
        "X-API-Key: %s",
        "INFA-SESSION-ID: %s",
        '{"client_secret": "%s", "user": "etl"}',
        '{\\"password\\":\\"%s\\"}',
        '{"apiKey":%s,"retries":1}',
        '{"name": "db_password", "value": "%s"}',
        "{'token': '%s'}",
        "<password>%s</password>",
        "Login failed for user etl with password %s",
        "passphrase %s rejected",
        "The refresh token is %s",
        "the api_key is %s",
        "credential was %s",
        "load --password %s --all",
        "sqlplus etl/%s@hr",
        "$$db_password=%s",
        "Login refused; the password is %s.",
        "the API key was %s, and has expired",
        "The password for user etl is  %s (attempt 2)",
        '{"message":"the password is %s","code":5}',
        "password=%s: the password has expired; ask for another",
    ],
)
def test_a_secret_goes_and_the_rest_stays(template):
    assert clean(template % SECRET) == template % MASK


@pytest.mark.parametrize("secret", ["it's7invented", "'two words'", "no_digits"])
def test_a_secret_in_a_sentence_goes_whole(secret):
    assert clean(f"the password is {secret}, we think") == f"the password is {MASK}, we think"


@pytest.mark.parametrize(
    "secret",
    ["AKIA" + "A" * 16, "ghp_" + "a" * 36, "eyJ" + "a" * 12 + "." + "b" * 12 + ".c"],
)
def test_a_well_known_token_goes_wherever_it_is(secret):
    assert clean(f"refused {secret} at login") == f"refused {MASK} at login"


@pytest.mark.parametrize("secret", ["p@ss", "WINTER-2026", "my_own_word", '"two words"'])
def test_a_password_in_a_sentence_goes(secret):
    assert clean(f"The password is {secret}. Try again.") == f"The password is {MASK}. Try again."


def test_files_whose_names_are_masked_alike_stay_apart(read):
    [run] = read(file_run([("https://h/a?sig=1", "Failed", ""), ("https://h/a?sig=2", "Success", "")]))["runs"]
    assert [(unit["name"], unit["state"]) for unit in run["units"]] == [
        (f"https://h/a?sig={MASK}", "failed"),
        (f"https://h/a?sig={MASK}", "succeeded"),
    ]
    assert run["verdict"] == "attention"


def test_cookies_go():
    assert clean(f"Cookie: a=1; id={SECRET}") == f"Cookie: {MASK}"


def test_a_private_key_goes():
    assert SECRET not in clean(f"-----BEGIN RSA PRIVATE KEY-----\n{SECRET}\n-----END RSA PRIVATE KEY-----")


@pytest.mark.parametrize(
    "text",
    [
        "the password has expired",
        "Invalid password: please try again",
        "Access denied (using password: YES)",
        "duplicate key: orders_pk, primary key=ID",
        "Unexpected token: <",
        "Authorization failed: the user lacks a role",
        "Done. PASS=20 WARN=0",
        "https://example.com:8443/help?mail=ana@example.com",
        "bypass=true",
        "The password is incorrect!",
        "Password resets_2026-11-01.csv",
        "bad password SQL30082N reason 24",
        "Unexpected token was '<' at position 0",
        "The first pass was 1500ms",
        "the password is case-sensitive",
        "the password was 90 days old",
        "invalid username/password ORA-01017",
        "password authentication failed for user etl2",
    ],
)
def test_ordinary_text_stays_whole(text):
    assert clean(text) == text


@pytest.mark.parametrize(
    "name", ["Season Pass: Orders", "Auth: users → Snowflake", "SAS: month_end", "Password sync_v2"]
)
def test_a_heading_in_a_name_stays_whole(name):
    assert (clean_name(name), MASK in clean(name)) == (name, True)


@pytest.mark.parametrize(
    "name",
    [
        "token: %s",
        "Authorization: Basic %s",
        "Auth: users password=%s",
        "password='pass: word %s'",
        "client_secret: %s",
        "a://b:%s@c",
    ],
)
def test_a_secret_in_a_name_is_masked_once_and_for_all(name):
    masked = clean_name(name % SECRET)
    assert SECRET not in masked
    assert clean_name(masked) == masked


@pytest.mark.parametrize("heading", ["Season Pass: ", "Season Pass:", "Load pass=", "Reset password: ", "SAS: 2026_"])
@pytest.mark.parametrize(
    "export",
    [
        lambda names: HEVO_HEADER + "".join(hevo_job().replace("shop", name) for name in names),
        lambda names: [entry(0, objectName=name, objectId="", id="") for name in names],
        lambda names: (
            "Task Name,Run ID,Name,File size,Status,Transfer Type,Start time\n"
            + "".join(f"{name},900,a.csv,100,Success,SFTPDownload,2026-12-13 03:00:06\n" for name in names)
        ),
    ],
    ids=["console", "api", "flat"],
)
def test_jobs_whose_names_look_like_secrets_stay_apart(read, export, heading):
    runs = read(export([f"{heading}orders", f"{heading}refunds"]))["runs"]
    assert len({run["job"] for run in runs}) == len(runs) == 2


def test_one_secret_marks_every_name_alike():
    assert len({clean_name(f"{job} pwd={SECRET}")[-4:] for job in ("orders", "stock", "returns")}) == 1


def test_settings_and_filters_know_a_masked_job_by_its_real_name(cli):
    name = "Reset password: EU"
    write("reportgen.toml", f'[job."{name}"]\ndisplay_name = "Resets"')
    cli("history", "import", write("log.json", [entry(0, name), entry(0)]))
    cli("report", "--job", name, "--format", "html", "--out", "out")
    [page] = Path("out").rglob("*.html")
    assert "Resets" in page.read_text()


def test_control_characters_go():
    assert clean("\x1b[31mred\x1b[0m \u202etext\x00") == "red text"


@pytest.mark.parametrize(
    "content",
    [
        f"Password,{SECRET}\n{FILES}",
        f"API Key,{HEVO_HEADER}{SECRET},{hevo_job()}",
        f"Connection,{HEVO_HEADER}Pwd={SECRET},{hevo_job()}",
        HEVO_HEADER + hevo_job(started=f"password={SECRET}"),
        changed(FILES, ("prices.csv", f"sftp://etl:{SECRET}@host/prices.csv")),
        changed(PAGES["combined"], ("The target is slow", f"token={SECRET}")),
        changed(SESSION_LOG, ("violated", f"violated at jdbc:x://db?password={SECRET}")),
        [entry(0, entries=[entry(0, objectName="", errorMsg=f"pwd={SECRET}")])],
        {"@type": "error", "description": f"bad token={SECRET}"},
    ],
    ids=["pair", "column", "cell", "problem", "name", "alert", "log", "child", "saved error"],
)
def test_no_part_of_an_export_lets_a_secret_through(read, content):
    said = json.dumps(read(content, exit_code=None))
    assert (SECRET in said, MASK in said) == (False, True)


@pytest.mark.parametrize(
    "piece", ['password="', "://a:", "pwd={", "<password>", "eyJaaaaaaaaa.", "token ", "password is ", " "]
)
def test_a_long_message_is_cleaned_to_its_end(piece):
    """A pattern that took quadratic time would not get there."""
    assert SECRET not in clean(piece * (100_000 // len(piece)) + f"\n password={SECRET}")
