"""Telling the two turns of the hour that repeats when clocks go back, from the order of a table's rows."""

from datetime import datetime
from itertools import groupby, pairwise

from reportgen.exports.faults import BadCell
from reportgen.exports.layout import Table
from reportgen.exports.records import Record
from reportgen.exports.times import RepeatedTime


def settle_by_order(table: Table, label: str) -> None:
    """In a list sorted by time, the place where the clock steps back parts the repeated hour's two turns."""
    key = table.columns[label]
    if key is None or not table.records or not table.records[0].cells.times.zone_changes:
        return
    timed: list[tuple[Record, datetime]] = []
    for record in table.records:
        try:
            if record.has(label) and (moment := record.cells.times.read(record.raw(label))):
                timed.append((record, moment))
        except BadCell:
            continue  # reported when the row is read
    if len(timed) > 1 and timed[0][1] > timed[-1][1]:
        timed.reverse()
    plain_times = [moment for _, moment in timed if type(moment) is not RepeatedTime]
    if not plain_times or plain_times != sorted(plain_times):
        return
    for repeated, stretch in groupby(timed, key=lambda entry: type(entry[1]) is RepeatedTime):
        entries = list(stretch)
        steps = [at for at, (one, other) in enumerate(pairwise(entries), start=1) if other[1] <= one[1]]
        if repeated and len(steps) == 1:
            for at, (record, moment) in enumerate(entries):
                assert isinstance(moment, RepeatedTime)
                record.values[record.columns[label]] = (moment.later if at >= steps[0] else moment).isoformat()
