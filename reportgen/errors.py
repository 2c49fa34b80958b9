"""The failures that end a command. Unreadable input is not among them: it becomes a `Problem`, and work goes on."""


class ReportgenError(Exception):
    """A failure whose message is written for the user."""

    exit_code = 4


class UsageError(ReportgenError):
    """Wrong usage or configuration."""

    exit_code = 2


class OutputError(ReportgenError):
    """Output or history could not be written or opened. What was there is intact."""


class PdfUnavailable(OutputError):
    """WeasyPrint's system libraries are missing."""


class InputRefused(ReportgenError):
    """The only input that there is cannot be read."""

    exit_code = 3
