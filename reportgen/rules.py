"""Every finding that a report can make. Its title is safe to publish: it quotes nothing from an export."""

from typing import NamedTuple

from reportgen.model import Finding, Level


class Rule(NamedTuple):
    level: Level
    title: str


RULES: dict[str, Rule] = {
    "nothing-written": Rule("error", "Rows were read and rejected, and none was written"),
    "quarantined": Rule("error", "An infected file was quarantined"),
    "rows-rejected": Rule("warning", "Rows were rejected"),
    "rows-unaccounted": Rule("warning", "Rows read differ from rows written and rejected"),
    "total-mismatch": Rule("warning", "A reported total differs from the detail rows"),
    "unit-failed": Rule("warning", "A part of the run failed"),
    "unit-trouble": Rule("warning", "A part of the run did not go cleanly"),
    "hidden-error": Rule("warning", "A successful run carries an error message"),
    "replaying": Rule("warning", "Failed events are being replayed"),
    "record-unreadable": Rule("warning", "A record of this run could not be read"),
    "unknown-status": Rule("warning", "A status word is not known"),
    "status-unavailable": Rule("warning", "The status could not be fetched"),
    "not-delivered": Rule("warning", "A file was downloaded and never delivered"),
    "schema-change": Rule("warning", "The source's schema changed"),
    "alert-raised": Rule("warning", "The job raised a critical alert"),
    "validation-failed": Rule("warning", "Data validation ended in an error"),
    "capture-lag": Rule("warning", "Change capture is behind"),
    "slow-run": Rule("warning", "The run took much longer than usual"),
    "unusual-volume": Rule("warning", "The run moved much more or less than usual"),
    "missed-run": Rule("warning", "An expected run is missing"),
    "run-number-gap": Rule("warning", "Run numbers are missing from the exports"),
    "flapping": Rule("warning", "The job keeps failing and recovering"),
    "late-run": Rule("info", "A run started late"),
    "gap-explained": Rule("info", "A rule explains why rows read and written differ"),
    "rejects-tolerated": Rule("info", "Rows were rejected, within the job's tolerance"),
    "stale-status": Rule("info", "A part still shows as active after its job ended"),
    "retried": Rule("info", "More than one attempt was needed"),
    "agent-timeout": Rule("info", "The agent may have been unavailable"),
    "in-doubt": Rule("info", "A file's previous transfer is in doubt"),
    "validation-pending": Rule("info", "Data validation has no result"),
    "earlier-detail": Rule("info", "The detail comes from an earlier export"),
    "status-changed": Rule("info", "An earlier export gave another outcome"),
    "not-in-memory": Rule("info", "A table is extracted but, by design, not loaded into memory"),
    "nothing-ran": Rule("info", "The command ran nothing"),
}


def finding(rule: str, text: str) -> Finding:
    return Finding(rule=rule, level=RULES[rule].level, text=text)
