"""Reading and validating `reportgen.toml`."""

from pathlib import Path

from pydantic import ValidationError

from reportgen.config.settings import Config, JobSettings, Mapping, ReadOptions
from reportgen.errors import UsageError

__all__ = ["DEFAULT_NAME", "Config", "JobSettings", "Mapping", "ReadOptions", "describe", "load_config"]

DEFAULT_NAME = "reportgen.toml"


def load_config(path: Path | str | None = None) -> Config:
    """Read `path`, else `reportgen.toml` in the working folder, else give the defaults."""
    if path is None and not Path(DEFAULT_NAME).exists():
        return Config()
    import tomllib

    file = Path(path or DEFAULT_NAME)
    try:
        content = file.read_bytes()
        config = Config.model_validate(tomllib.loads(content.decode("utf-8-sig")), context={"folder": file.parent})
    except ValidationError as error:
        raise UsageError(f"{file}: {describe(error)}") from None
    except (OSError, ValueError) as error:
        raise UsageError(f"{file}: {error}") from None
    config.remember_file(file, content)
    return config


def describe(error: ValidationError) -> str:
    """Pydantic's complaints, each with its key."""
    lines = []
    for fault in error.errors():
        key = ".".join(str(part + 1 if isinstance(part, int) else part) for part in fault["loc"])
        text = fault["msg"].removeprefix("Value error, ")
        lines.append(f"{key}: {text}" if key else text)
    return "; ".join(lines)
