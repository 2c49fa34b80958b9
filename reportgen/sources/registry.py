"""Every built-in source. Where two could read one API record, the earlier one does."""

from functools import cache

from reportgen.config import Config
from reportgen.config.values import suggestion
from reportgen.errors import UsageError
from reportgen.sources import (
    airbyte,
    dbt,
    hevo,
    incorta,
    informatica_dynamic,
    informatica_file,
    informatica_job_list,
    informatica_mass,
    informatica_replication,
    informatica_session_log,
    informatica_streaming,
    informatica_task,
    informatica_taskflow,
)
from reportgen.sources.base import Source

SOURCES: tuple[Source, ...] = (
    informatica_taskflow.SOURCE,
    informatica_job_list.SOURCE,
    informatica_replication.SOURCE,
    informatica_dynamic.SOURCE,
    informatica_file.SOURCE,
    informatica_streaming.SOURCE,
    informatica_mass.SOURCE,
    informatica_task.SOURCE,
    informatica_session_log.SOURCE,
    hevo.SOURCE,
    incorta.SOURCE,
    dbt.SOURCE,
    airbyte.SOURCE,
)
BY_NAME = {source.name: source for source in SOURCES}


def source_named(name: str, config: Config) -> Source:
    """The source of a stored run. History outlives mappings, so one that is no longer configured still has one."""
    if name in BY_NAME:
        return BY_NAME[name]
    mapping = config.mapping.get(name)
    return _mapped(name, (mapping and mapping.title) or name, bool(mapping and mapping.one_to_one))


@cache
def _mapped(name: str, title: str, one_to_one: bool) -> Source:
    return Source(name, title, reconciled=("read", "written", "rejected"), one_to_one=one_to_one)


def check_source_names(config: Config, *given: str | None) -> None:
    known = [*BY_NAME, *config.mapping]
    if taken := BY_NAME.keys() & config.mapping.keys():
        raise UsageError(f"The mapping '{min(taken)}' has a built-in source's name; choose another.")
    wanted = [(name, known) for name in (*given, *(rule.source for rule in config.export))]
    for name, choices in [*wanted, *((mapping.source, list(BY_NAME)) for mapping in config.mapping.values())]:
        if name and name not in choices:
            raise UsageError(f"'{name}' is not a source.{suggestion(name, choices)} `reportgen sources` lists them.")
