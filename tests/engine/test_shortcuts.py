"""A job cannot tell how its work is shared among processes."""

import pytest

NOTES_ITS_PROCESS = """
def mapper(self, _, line):
    {line}
    yield line, open("/proc/self/stat").read().split()[0]
"""


@pytest.mark.parametrize("method", ["fork", "spawn"])
@pytest.mark.parametrize(
    ("top", "line", "processes"),
    [
        ("", "self.seen = line", 1),
        ("SEEN = []", "SEEN.append(line)", 3),
        ("note = [].append", "note(line)", 3),
        ("", "import json", 3),
        ("def note(): note.calls += 1\nnote.calls = 0", "note()", 3),
    ],
)
def test_tasks_share_a_process_only_if_they_cannot_tell(shell, method, top, line, processes):
    shell.env["MRTOOLS_START_METHOD"] = method
    shell.job(NOTES_ITS_PROCESS.format(line=line), top)
    inputs = [shell.write(name, name) for name in "abc"]
    lines = shell.run("run", "job.py", "--num-cores=1", *inputs).stdout.splitlines()
    assert len(lines) == 3 and len({line.split()[1] for line in lines}) == processes


def test_a_large_job_gives_the_same_bytes_on_any_number_of_cores(shell):
    shell.job("""
    def steps(self):
        return [MRStep(mapper=self.spread, reducer=self.keep), MRStep(
            mapper=self.gather, combiner=self.add, reducer=self.add)]
    def spread(self, _, line):
        yield line, (1 / (int(line) + 1), "é, " * 8)
    def keep(self, key, values):
        yield key, next(values)
    def gather(self, key, value):
        yield key[-1], value[0]
    def add(self, key, values):
        yield key, sum(values)
    """)
    shell.write("in", "".join(f"{number}\n" for number in range(300_000)))
    one, *others = (shell.run("run", "job.py", "in", f"--num-cores={n}").stdout for n in (1, 2, 5))
    assert others == [one, one] and len(one.splitlines()) == 10


def test_a_custom_protocols_equal_keys_are_never_parted(shell):
    shell.job(
        """
        INTERNAL_PROTOCOL = Whole
        def mapper(self, _, line): yield line[0], line
        def reducer(self, key, values): yield key, sum(1 for _ in values)
        """,
        """
        class Whole:
            def write(self, key, value): return value.encode()
            def read(self, line): return line[:1].decode(), line.decode()
        """,
    )
    shell.write("in", "".join(f"{'ab'[number % 2]}{number:099}\n" for number in range(40_000)))
    assert shell.run("run", "job.py", "in").stdout == '"a"\t20000\n"b"\t20000\n'
