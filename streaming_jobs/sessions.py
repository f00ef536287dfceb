from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from mrtools.task.codecs import Pairs
from mrtools.toolkit import BadRecordError, Rows, in_order
from mrtools.toolkit.formats import InputFormat
from mrtools.toolkit.rows import spell_lines
from streaming_jobs._access_log import AccessLogs
from streaming_jobs._options import names
from streaming_jobs._tables import TableJob
from streaming_jobs._times import duration, spell_seconds, spell_time, times_in


class Sessions(TableJob):
    """Cut each user's events into sessions, wherever a pause is longer than --gap. Write CSV.

    It reads access logs or, with --time, a table. Each row of the output has the user, the start
    and end in UTC, the seconds between them, and the number of events.

    Example: mrtools run sessions --user visitor --time clicked_at --gap 20m clicks.csv
    """

    def configure_args(self) -> None:
        super().configure_args()
        add = self.add_passthru_arg
        add("--user", type=names, action="extend", metavar="COLUMN", help="Default: ip")
        add("--time", metavar="COLUMN", help="Read CSV, with ISO 8601 or Unix times in this column")
        add("--time-format", metavar="FORMAT", help="seconds, milliseconds, or as for strptime")
        add("--gap", type=duration, default="30m", help="Such as 90s, 2h or 1d (default: 30m)")

    def load_args(self, args: list[str]) -> None:
        super().load_args(args)
        if self.options.time and not self.options.user:
            self.arg_parser.error("say whose event a row is with --user COLUMN")
        self.options.user = self.options.user or ["ip"]

    def input_format(self) -> InputFormat:
        if self.options.time:
            return super().input_format()
        return AccessLogs(
            self.options, hint="To read CSV, name its columns with --user and --time."
        )

    def header(self, rows: Rows) -> Sequence[str]:
        return [*self.options.user, "start", "end", "seconds", "events"]

    def map_rows(self, rows: Rows) -> Pairs:
        cells = list(map(rows.keys, self.options.user))
        times = times_in(rows, self.options.time or "time", self.options.time_format)
        if not all(map(any, zip(*cells)) if cells[1:] else cells[0]):
            raise BadRecordError(f"The event has no {', '.join(self.options.user)}.")
        return zip(map("-".__add__, spell_lines(cells, verbatim=self.options.verbatim)), times)

    def reduce_rows(self, user: str, times: Iterator[int]) -> Iterable[str]:
        for start, end, events in sessions(in_order(times), self.options.gap):
            period = f"{spell_time(start)},{spell_time(end)},{spell_seconds(end - start)}"
            yield f"{user[1:]},{period},{events}"


def sessions(times: Iterable[int], gap: int) -> Iterator[tuple[int, int, int]]:
    """Yield the first time, the last time and the length of each run in sorted *times*."""
    times = iter(times)
    start = end = next(times)
    events = 1
    for time in times:
        if time - end > gap:
            yield start, end, events
            start, events = time, 0
        end = time
        events += 1
    yield start, end, events


if __name__ == "__main__":
    Sessions.run()
