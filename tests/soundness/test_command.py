"""`mrtools check`, as a user runs it."""

import gzip
import json
import signal
import sys
import zipfile

import psutil
import pytest

from tests.support import wait_until

LAST_VALUE = """
    def mapper(self, _, line):
        yield tuple(line.split())
    def reducer(self, key, values):
        yield key, list(values)[-1]
"""
SKIPS_HEADER = """
    first = True
    def mapper(self, _, line):
        if not self.first:
            yield line, 1
        self.first = False
"""
LINES = "a 1\nb 2\na 3\nit's 4\nit's 5\n"


def using(expression):
    return f"""
    def mapper(self, _, line):
        yield line, {expression}
    """


def report_of(shell, *args, status, **settings):
    return json.loads(shell.run("check", "--json", *args, status=status, **settings).stdout)


def findings_of(shell, *args):
    shell.write("in.txt", LINES)
    report = report_of(shell, "job.py", *args, "in.txt", status=1)
    return [(finding["rule"], finding["detail"]) for finding in report["findings"]]


def test_a_clean_result_says_what_was_tried_and_what_was_not(shell):
    text = shell.run("check", "wordcount", stdin="one\n").stdout
    assert text.startswith("WordCount: nothing found on 1 record, with seed 0.")
    for words in ("4 hash seeds", "too small to exercise splits", "evidence, not proof"):
        assert words in text


def test_a_finding_gives_its_place_example_and_a_command_that_repeats_it(shell):
    shell.job(LAST_VALUE, name="my job.py")
    shell.write("in put.txt", "a 1\nb 2\na 3\n")
    text = shell.run("check", "my job.py", "in put.txt", "--seed", "5", status=1).stdout
    assert "value-order: step 1, TheJob.reducer (my job.py:" in text
    assert "  Input, from in put.txt:\n      a 1\n      a 3\n" in text
    assert '"a"\t"3"\n  With values reversed:\n      "a"\t"1"\n' in text
    command = text.partition("Reproduce: ")[2].splitlines()[0]
    assert in_a_shell(shell, command) == text


def in_a_shell(shell, command):
    define = 'mrtools() { "$0" -m mrtools "$@"; }; '
    return shell.run(define + command, sys.executable, command=["sh", "-c"], status=1).stdout


def test_the_command_for_stdin_carries_the_example(shell):
    shell.job(LAST_VALUE)
    (finding,) = report_of(shell, "job.py", stdin="it's 4\nb 1\nit's 5\n", status=1)["findings"]
    assert finding["example"]["input"] == {"STDIN": ["it's 4", "it's 5"]}
    assert "value-order: step 1" in in_a_shell(shell, finding["reproduce"])


def test_unseeded_randomness_gets_the_same_report_each_time(shell):
    shell.job(using("random.random()"), top="import random")
    first, second = (shell.run("check", "job.py", stdin=LINES, status=1).stdout for _ in "12")
    assert first == second
    assert "rerun: step 1" in first


def test_numpy_randomness_is_told_from_seeded_and_the_package_is_noted(shell):
    body = """
    def mapper_init(self):
        self.random = {}
    def mapper(self, _, line):
        yield line, self.random.random()
    """
    shell.job(body.format("numpy.random"), top="import numpy")
    assert [rule for rule, _ in findings_of(shell)] == ["rerun"]
    shell.job(body.format("numpy.random.default_rng(1)"), top="import numpy")
    notes = " ".join(report_of(shell, "job.py", "in.txt", status=0)["notes"])
    assert "seeded random stream" in notes
    assert "installed on the nodes: numpy" in notes


def test_the_jobs_own_options_win(shell):
    shell.job(
        """
    def configure_args(self):
        super().configure_args()
        self.add_passthru_arg("--seed")
        self.add_passthru_arg("--json")
    def mapper(self, _, line):
        assert (self.options.seed, self.options.json) == ("mine", "also mine")
        """
    )
    args = ["--seed", 3, "job.py", "--seed", "mine", "--json", "also mine"]
    assert report_of(shell, *args, stdin="a\n", status=0)["seed"] == 3


@pytest.mark.parametrize(
    ("body", "args", "message"),
    [
        (using("1 / 0"), ["in.txt"], "ZeroDivisionError"),
        (using("1"), ["absent.txt"], "absent.txt: no such file"),
        (using("1"), [], "The input is empty"),
        (using("1"), ["--bogus"], "exited before it ran a job"),
        (using("1 +"), ["in.txt"], "SyntaxError"),
        ("def spark(self, a, b): pass", ["in.txt"], "streaming steps"),
    ],
)
def test_a_job_that_cannot_be_checked_gives_status_2(shell, body, args, message):
    shell.job(body)
    shell.write("in.txt", LINES)
    report = report_of(shell, "job.py", *args, status=2)
    assert message in report["error"]
    assert not report["ok"]


def test_what_is_shipped_reaches_the_tasks(shell):
    shell.write("helper.py", "import tools.case\nshout = tools.case.upper")
    shell.write("tools/__init__.py", "")
    shell.write("tools/case.py", "upper = str.upper")
    shell.write("data/near.txt", "near")
    shell.write("elsewhere/option.txt", "option")
    shell.write("filter.sh", "#!/bin/sh\ncat\n")
    with zipfile.ZipFile(shell.home / "more.zip", "w") as archive:
        archive.writestr("zipped.py", "WORD = 'zipped'")
    shell.job(
        """
    FILES = ["data/near.txt", "filter.sh"]
    def configure_args(self):
        super().configure_args()
        self.add_file_arg("--words")
    def mapper(self, _, line):
        import helper, zipped
        beside = os.path.join(os.path.dirname(__file__), "near.txt")
        yield helper.shout(zipped.WORD), open(beside).read() + open(self.options.words).read()
    def reducer_cmd(self):
        return "./filter.sh"
        """
    )
    args = ["--words", "elsewhere/option.txt", "--py-files", "more.zip"]
    assert report_of(shell, "job.py", *args, stdin=LINES, status=0)["ok"]


def test_a_module_with_a_computed_name_does_not_travel(shell):
    shell.write("helper.py", "X = 1")
    shell.job(using("__import__('help' + line[:0] + 'er').X"))
    assert findings_of(shell) == [("unshipped", "A node lacks the module helper.")]


def test_an_absolute_path_exists_only_here(shell):
    path = shell.write("../rates.txt", "3").resolve()
    shell.job(using("RATE"), top=f"RATE = open({str(path)!r}).read()")
    assert findings_of(shell) == [("unshipped", f"A node lacks the file {path}.")]


def test_a_commands_script_must_be_shipped(shell):
    shell.write("upper.sh", "tr a-z A-Z")
    shell.job("def mapper_cmd(self): return 'sh upper.sh'")
    assert findings_of(shell) == [("unshipped", "A node lacks the file upper.sh.")]


def test_a_file_that_one_task_writes_is_not_there_for_another(shell):
    shell.job(
        f"""
    def mapper(self, _, line):
        with open({str(shell.home / "note.txt")!r}, "w") as file:
            file.write("seen")
        yield line, 1
    def reducer(self, line, _):
        yield line, open({str(shell.home / "note.txt")!r}).read()
        """
    )
    assert [rule for rule, _ in findings_of(shell)] == ["unshipped"]


def test_the_time_zone_of_this_machine_does_not_travel(shell):
    shell.env["TZ"] = "JST-9"
    shell.job(using("time.localtime(0).tm_hour"))
    assert [rule for rule, _ in findings_of(shell)] == ["unshipped"]
    shell.run("check", "job.py", "--cmdenv", "TZ=JST-9", "in.txt")


def test_state_that_only_the_launcher_sets(shell):
    shell.job(
        """
    limit = 0
    def run_job(self):
        TheJob.limit = 2
        super().run_job()
    def mapper(self, _, line):
        yield line, self.limit
        """
    )
    assert [rule for rule, _ in findings_of(shell)] == ["launcher-state"]


def test_a_fixed_hash_seed_is_respected(shell):
    shell.job(using("hash(line)"))
    assert report_of(shell, "job.py", "--cmdenv", "PYTHONHASHSEED=1", stdin=LINES, status=0)["ok"]


def test_a_gzip_file_is_never_split(shell):
    shell.job(SKIPS_HEADER)
    shell.write("in.txt.gz", gzip.compress(LINES.encode()))
    notes = report_of(shell, "job.py", "in.txt.gz", status=0)["notes"]
    assert any("was not split" in note for note in notes)


def test_a_huge_input_is_sampled_from_all_over(shell):
    shell.job(LAST_VALUE)
    early = "".join(f"key{number} 1\n" for number in range(100_000))
    shell.write("in.txt", early + "".join(f"late {number}\n" for number in range(100_000)))
    report = report_of(shell, "job.py", "in.txt", status=1)
    assert report["sampled"]
    assert 5_000 < report["records"] < 11_000
    assert "a sample was checked" in report["notes"][0]
    assert [line[:4] for line in report["findings"][0]["example"]["input"]["in.txt"]] == [
        "late"
    ] * 2


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_nothing_behind(shell, ending):
    started = shell.home / "started"
    shell.job(using(f"open({str(started)!r}, 'w') and time.sleep(60)"))
    shell.write("in.txt", LINES)
    process = shell.start("check", "job.py", "in.txt")
    wait_until(started.exists)
    children = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(ending)
    process.communicate(timeout=20)
    assert process.returncode == 128 + ending
    assert psutil.wait_procs(children, timeout=5)[1] == []
    assert shell.leftovers() == []
