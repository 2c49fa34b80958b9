"""Notes that people write: Markdown files, with TOML between +++ lines to say what they are about."""

import re
from collections.abc import Sequence
from datetime import date, datetime
from pathlib import Path

from pydantic import ValidationError, ValidationInfo, field_validator

from reportgen.analysis.brief import Brief
from reportgen.analysis.profiles import names_of
from reportgen.analysis.timeline import Timeline
from reportgen.config import Config, describe
from reportgen.config.settings import Section
from reportgen.errors import UsageError
from reportgen.redact import clean, clean_name


class Note(Section):
    job: str
    run: str = ""  # a run's id, number or day
    incident: str = ""  # the same, of any run in it
    cause: str = ""
    owner: str = ""
    ticket: str = ""
    text: str = ""
    file: str = ""

    @field_validator("*", mode="before")
    @classmethod
    def _as_text(cls, value: object, info: ValidationInfo) -> object:
        value = value.isoformat() if isinstance(value, date) else str(value) if type(value) is int else value
        cleaned = clean_name if info.field_name == "job" else clean
        return cleaned(value) if isinstance(value, str) else value


def load_notes(config: Config) -> list[Note]:
    folder = config.site.notes
    if folder is None:
        return []
    if not folder.is_dir():
        raise UsageError(f"site.notes: {folder} is not a folder.")
    return [_read_note(path) for path in sorted(folder.rglob("*.md")) if path.name.lower() != "readme.md"]


def _read_note(path: Path) -> Note:
    import tomllib

    try:
        parts = re.fullmatch(r"\s*\+\+\+\n(.*?)\n\+\+\+(.*)", path.read_text(encoding="utf-8-sig"), re.DOTALL)
        if parts is None:
            raise UsageError(f'{path}: a note starts with +++, a line such as job = "name", and +++ again.')
        return Note.model_validate(tomllib.loads(parts[1]) | {"text": parts[2], "file": path.name})
    except ValidationError as error:
        raise UsageError(f"{path}: {describe(error)}") from None
    except (OSError, ValueError) as error:
        raise UsageError(f"{path}: {error}") from None


class JobNotes:
    """One job's notes, by what they are attached to."""

    def __init__(self, notes: Sequence[Note], timeline: Timeline) -> None:
        names = {*names_of(timeline.job), timeline.profile.title}
        self.all = [note for note in notes if note.job in names]
        self.on_job = [note for note in self.all if not (note.run or note.incident)]
        self.on_incidents = [note for note in self.all if note.incident]
        self._timeline = timeline

    def on_run(self, brief: Brief) -> list[Note]:
        """Its own notes, and those on the incident that it is part of."""
        own = [note for note in self.all if note.run and self._names(note.run, brief)]
        in_incident = self.on_incident(brief.incident or brief.recovers) if self.on_incidents and brief.failure else []
        return own + [note for note in in_incident if note not in own]

    def on_incident(self, first_key: str) -> list[Note]:
        notes = self.on_incidents
        runs = []
        for position in range(self._timeline.positions[first_key], len(self._timeline)) if notes else ():
            if first_key not in (self._timeline[position].incident, self._timeline[position].key):
                break
            runs.append(self._timeline[position])
        return [note for note in notes if any(self._names(note.incident, brief) for brief in runs)]

    def unattached(self) -> list[Note]:
        notes = [note for note in self.all if note.run or note.incident]
        return [
            note
            for note in notes
            if not any(
                self._names(note.run, brief)
                or ((brief.incident or brief.restart) and self._names(note.incident, brief))
                for _, brief in self._timeline.newest_first()
            )
        ]

    def _names(self, reference: str, brief: Brief) -> bool:
        if not reference or reference in (brief.id, brief.number):
            return bool(reference)
        times = (
            datetime.fromtimestamp(time, self._timeline.zone) for time in (brief.time, (brief.failure or brief).at)
        )
        return len(reference) >= len("2000-01-01") and any(
            time.isoformat().startswith(reference.replace(" ", "T")) for time in times
        )
