"""Each way of going wrong ends promptly, says why, and leaves nothing behind."""

import gzip
import os
import pty
import resource
import signal

import pytest

from tests.support import wait_until

ECHO = "def mapper(self, _, line): yield line, 1"


def fails(shell, *args, **settings):
    done = shell.run("run", "job.py", *args, "-o", "out", status=1, **settings)
    assert not (shell.home / "out").exists()
    assert os.path.join("mrtools", "task") not in done.stderr
    return done.stderr


def test_a_mappers_exception_names_the_line(shell, way):
    shell.write("in.txt", "1\r\n" * 4999 + "oops\r\n" + "1\r\n" * 99)
    shell.job("def mapper(self, _, line):\n    yield int(line), 1")
    said = fails(shell, "in.txt", *way, "-q", "-Dmapreduce.job.maps=4")
    assert "Step 1 of 1 failed in mapper" in said and "yield int(line), 1" in said
    assert "in.txt, line 5000\nRecord: 'oops'" in said


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (ECHO + "\ndef reducer(self, k, v): yield k, 1 / (k == 'a')", ["in reducer", "Key: 'b'"]),
        (ECHO + "\ndef combiner(self, k, v): 1 / 0\nreducer = mapper", ["in combiner", "Key: 'a'"]),
        (ECHO + "\ndef mapper_final(self): 1 / 0", ["in mapper_final", "ZeroDivisionError"]),
        ("def mapper(self, _, line): sys.exit(0)", ["sys.exit()", "line 1"]),
        (
            "def mapper(self, _, line): next(iter('b'.replace(line, '')))",
            ["StopIteration", "line 2"],
        ),
        ("def mapper(self, _, line): yield line, {1}", ["JSON serializable", "line 1"]),
        (ECHO + "\ndef reducer(self, k, ones): yield k, len(ones)", ["ones = list(ones)"]),
        (ECHO + "\ndef reducer(self, k, ones): yield k, ones", ["Yield list(...)"]),
        ("def mapper(self, _, line): import decimal; yield 1, decimal.Decimal(1)", ["float(...)"]),
        ("def mapper(self, _, line): yield 1", ["must be a pair"]),
        ("def mapper(self, _, line): open('stop.txt')", ["FILES", "add_file_arg"]),
        ("def mapper(self, _, line): print('hi')\nreducer = mapper", ["sys.stderr", "'hi'"]),
        ("INPUT_PROTOCOL = JSONValueProtocol\n" + ECHO, ["line 1\nRecord: 'a'", "INPUT_PROTOCOL"]),
        (ECHO + "\ndef reduce(self, k, v): pass", ["reduce is never called"]),
        ("def steps(self): return [JarStep('x.jar')]", ["JarStep"]),
        ("def spark(self, a, b): pass", ["SparkStep"]),
        ("PARTITIONER = 'com.acme.Part'\n" + ECHO, ["com.acme.Part", "cluster"]),
        ("def mapper_pre_filter(self): return 'gerp a'\n" + ECHO, ["gerp", "status 127"]),
        ("def mapper(self, _, line): os._exit(0)", ["exited with status 0"]),
        ("def mapper(self, _, line): os.kill(os.getpid(), 9)", ["SIGKILL"]),
    ],
)
def test_what_a_broken_job_is_told(shell, body, expected):
    shell.job(body)
    said = fails(shell, stdin="a\nb\n")
    assert [text for text in expected if text not in said] == [], said


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("in.gz", gzip.compress(b"a\n" * 99)[:-9], "truncated"),
        ("in.gz", b"plain text", "not .gz data"),
        ("in.txt", "a\nb\n".encode("utf-16"), "UTF-16"),
        ("in.txt", "some words\n".encode("utf-16-le"), "UTF-16"),
        ("in.txt", gzip.compress(b"a"), "gzip"),
        ("in.txt", None, "no such file"),
    ],
    ids=range(6),
)
def test_bad_input_is_named(shell, name, content, cause):
    shell.job(ECHO)
    if content:
        shell.write(name, content)
    said = fails(shell, name)
    assert name in said and cause in said and "Traceback" not in said


def test_an_endless_line_is_refused_in_bounded_memory(shell):
    shell.job(ECHO)
    with open(shell.home / "in", "wb") as file:
        file.truncate(4 << 30)

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))

    assert "longer than the limit" in fails(shell, "in", preexec_fn=cap)


def test_an_existing_output_is_left_alone(shell):
    shell.job(ECHO)
    shell.write("out/keep", "mine")
    assert "already exists" in shell.run("run", "job.py", "-o", "out", status=1).stderr
    assert shell.parts() == {"keep": b"mine"}


@pytest.mark.parametrize("more", ["", "\nreducer = mapper"])
@pytest.mark.parametrize("memory", ["64K", "1G"])
def test_a_disk_that_takes_no_more(shell, more, memory):
    shell.job(ECHO + more)

    def cap():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    said = fails(
        shell, "--memory", memory, stdin="\n".join(map(str, range(50_000))), preexec_fn=cap
    )
    assert "File too large" in said and "--local-tmp-dir" in said and "Record" not in said


def is_running(pid):
    try:
        with open(f"/proc/{pid}/stat") as stat:
            return stat.read().split()[2] != "Z"
    except OSError:
        return False


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_workers_and_their_children(shell, way, number):
    pids = shell.home / "pids"
    shell.job(f"def mapper_cmd(self): return 'sh -c \"echo $$ > {pids}; exec sleep 99\"'")
    shell.write("in", "a")
    process = shell.start("run", "job.py", "in", "-o", "out", *way)
    wait_until(lambda: pids.exists() and pids.read_text(), seconds=20)
    process.send_signal(number)
    _, said = process.communicate(timeout=20)
    assert (process.returncode, said) == (128 + number, b"mrtools: interrupted.\n")
    wait_until(lambda: not is_running(int(pids.read_text())), seconds=20)
    assert shell.leftovers() == [] and not (shell.home / "out").exists()


def test_a_closed_pipe_is_no_error(shell):
    shell.job(ECHO)
    shell.write("in", "word\n" * 100_000)
    process = shell.start("run", "job.py", "in", "-q")
    assert process.stdout.readline() == b'"word"\t1\n'
    process.stdout.close()
    assert (process.stderr.read(), process.wait(20), shell.leftovers()) == (b"", 141, [])


def test_a_terminal_shows_progress(shell):
    shell.job("def mapper(self, _, line): self.set_status('[busy]'); time.sleep(0.1)")
    shell.write("in", "a\n" * 10)
    shell.env.update(TERM="xterm", COLUMNS="120")
    screen, terminal = pty.openpty()
    process = shell.start("run", "job.py", "in", stderr=terminal)
    assert process.communicate(timeout=20)[0] == b""
    shown = os.read(screen, 1 << 16).decode()
    assert "Step 1 of 1: map" in shown and "[busy]" in shown


def test_a_script_in_place_of_a_command_is_pointed_to_run(shell):
    assert "mrtools run job.py" in shell.run("job.py", "in.txt", status=2).stderr


def test_with_no_hadoop_at_all_the_command_is_missed_before_the_jar(shell):
    shell.job(ECHO)
    shell.env = {name: value for name, value in shell.env.items() if "HADOOP" not in name}
    shell.env["PATH"] = str(shell.home)
    assert "Cannot find hadoop. Put hadoop on the PATH" in fails(shell, "-r", "hadoop")
