"""The ways in which input can be unreadable, and the limits past which it is refused."""

MAX_FILE_BYTES = 256 * 2**20
MAX_UNPACKED_BYTES = 512 * 2**20
MAX_ZIP_MEMBERS = 20_000
MAX_SHEET_CELLS = 30_000_000
MAX_FIELD_CHARACTERS = 4 * 2**20
MAX_NESTING = 24
MAX_PROBLEMS_A_FILE = 100


class BadFile(Exception):
    """Nothing in the file can be trusted."""


class NotAnExport(Exception):
    """The file is plainly something else. In a folder it is passed over; named on its own, it is a problem."""

    def __init__(self, message: str, *, is_certain: bool = False) -> None:
        super().__init__(message)
        self.is_certain = is_certain  # even though its name ends as an export's would


class BadRecord(Exception):
    """One record cannot be read. The message has its place, field and value."""


class BadCell(Exception):
    """The message completes "<field> is '<value>', ..."."""


class AmbiguousCell(BadCell):
    """The value has two readings, and so will others in the file: the file is refused until an option settles it."""
