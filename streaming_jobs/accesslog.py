from __future__ import annotations

from mrtools.toolkit import Rows, Sum, batched  # isort: skip
from mrjob.step import MRStep

from mrtools.task.codecs import Pairs
from mrtools.toolkit.formats import InputFormat
from streaming_jobs._access_log import AccessLogs
from streaming_jobs._tables import as_output
from streaming_jobs.groupby import ROWS, GroupBy, Measure


class AccessLog(GroupBy):
    """Summarise Apache or nginx access logs, or turn them into a table. Write CSV.

    It reads the common and combined formats. Their columns are ip, user, time, day, hour, method,
    path, query, protocol, status, bytes, referer and agent. By default it gives the requests and
    bytes for each status; groupby's options give other measures.

    Example: mrtools run accesslog --by day,status --distinct ip access.log*
    """

    BY = ("status",)
    MEASURES = (
        ROWS._replace(title="requests"),
        Measure("bytes", Sum(), lambda rows: list(map(int, rows.column("bytes")))),
    )

    def configure_args(self) -> None:
        super().configure_args()
        self.add_passthru_arg("--rows", action="store_true", help="Write a row for each request")

    def add_csv_options(self) -> None:
        """Add none, as a log has its own format."""

    def input_format(self) -> InputFormat:
        return AccessLogs(self.options)

    def steps(self) -> list[MRStep]:
        return [MRStep(mapper=self.tabulate)] if self.options.rows else super().steps()

    @batched
    def tabulate(self, _: None, rows: Rows) -> Pairs:
        if not hasattr(self, "begun"):
            self.begun = True
            yield None, self.spell_header(rows.header.names)
        yield from as_output(rows.lines())


if __name__ == "__main__":
    AccessLog.run()
