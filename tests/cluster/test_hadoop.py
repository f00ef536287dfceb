"""`mrtools run -r hadoop` on real HDFS and YARN, against the local engine."""

import bz2
import gzip
import lzma
import os
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from mrjob.step import StepFailedException

import mrtools
from tests.cluster.hdfs import applications, hadoop, names_in, parts
from tests.shipping.support import (
    JOBS,
    MOODY,
    ODD,
    STEERED,
    STEERED_INPUTS,
    bare_python,
    counter_lines,
    fails,
    finish,
    requirements_of_a_wheel,
    start,
    succeeds,
    write,
)
from tests.support import wait_until

PARSES_NUMBERS = b"""
import mrtools

class Numbers(mrtools.Job):
    def mapper(self, _, line):
        yield None, int(line)

if __name__ == "__main__":
    Numbers.run()
"""


@pytest.fixture
def launches(tmp_path, monkeypatch):
    log = tmp_path / "launches"
    monkeypatch.setenv("HADOOP_LAUNCH_LOG", str(log))
    return lambda: log.read_text().split()


def text_file(tmp_path, text):
    return write(tmp_path, {"my input é.txt": text.encode()}) / "my input é.txt"


def test_only_loopback_is_reachable():
    assert [name for _, name in socket.if_nameindex() if _is_up(name)] == ["lo"]


def _is_up(interface):
    return "UP" in subprocess.check_output(["ip", "-br", "link", "show", interface], text=True)


def test_parts_and_counters_equal_the_local_ones(tmp_path, home, on_hadoop, launches):
    files = {
        "in/plain é.txt": "the café\r\nthe end".encode(),
        "in/deeper/two.gz": gzip.compress(b"one gz\n") + gzip.compress(b"two gz\n"),
        "in/three.bz2": bz2.compress(b"the bz2\n"),
        "in/_hidden": b"unseen\n",
        f"{ODD}[1].xz": lzma.compress(b"the xz stop\n"),
        "stop $words, é.txt": b"stop",
        "packed/inner.txt": b"unpacked",
    }
    write(tmp_path, files)
    archive = shutil.make_archive(tmp_path / "an archive", "gztar", tmp_path / "packed")
    job = shutil.copytree(JOBS / "odd", tmp_path / "job é") / "everything.py"
    job = job.rename(job.with_name("every thing é.py"))
    args = ["run", job, tmp_path / "in", tmp_path / f"{ODD}[1].xz", "--note", ODD]
    args += ["--stop-words", tmp_path / "stop $words, é.txt", "--archives", f"{archive}#unpacked"]
    args += ["-D", f"odd.property={ODD}", "--cmdenv", f"ODD={ODD}"]
    args += ["--setup", "export FROM_SETUP=$(cat unpacked/inner.txt)"]

    local = succeeds(*args, "-o", tmp_path / "local")
    shipped = succeeds(*args, *on_hadoop, "-o", f"hdfs://{home}/out, é [1]")
    assert len(launches()) <= 5

    hadoop("fs", "-get", f"{home}/out*", tmp_path / "shipped")
    assert len(parts(tmp_path / "local")) == 4
    assert parts(tmp_path / "shipped") == parts(tmp_path / "local")
    assert counter_lines(shipped.stderr) == counter_lines(local.stderr) != []
    assert "track the job: http://" in shipped.stderr
    assert "Step 2 of 2: map 100% reduce 100%" in shipped.stderr
    assert names_in(f"{home}/tmp") == os.listdir(tmp_path / "tmp") == []


def test_hdfs_inputs_and_commands_on_the_newest_python(tmp_path, home, on_hadoop, launches):
    files = {
        "a[1], é.txt": b"b2\nb1\n# a comment\na\nab\n",
        "a1, é.txt": b"matches the glob, not the literal path\n",
        "dir/sub/x.xz": lzma.compress(b"b0\nc\n"),
        "dir/.hidden": b"unseen\n",
        "g1.txt": b"glob\n",
        "log[2027-01]": b"no valid glob\n",
    }
    folder = write(tmp_path / "in", files)
    inputs = ["a[1], é.txt", "dir", "g?.txt", "log[2027-01]"]
    hadoop("fs", "-put", folder, home)

    local = succeeds("run", JOBS / "piped.py", *(folder / name for name in inputs))
    remote = [f"hdfs://{home}/{name}" for name in inputs]
    shipped = succeeds("run", JOBS / "piped.py", *remote, *on_hadoop, *bare_python("NEWEST"))
    assert shipped.stdout == local.stdout
    assert "B_['0',_'1',_'2']\n" in shipped.stdout
    assert len(launches()[1:]) <= 5


def test_labelled_csv_inputs_and_a_loop(tmp_path, home, on_hadoop):
    folder = write(tmp_path / "in", STEERED_INPUTS)
    hadoop("fs", "-put", folder / "loans.csv", f"{home}.csv")
    local = succeeds("run", STEERED, folder / "names.csv", folder / "loans.csv")
    shipped = succeeds("run", STEERED, folder / "names.csv", f"hdfs://{home}.csv", *on_hadoop)
    assert shipped.stdout == local.stdout != ""
    assert counter_lines(shipped.stderr) == counter_lines(local.stderr)


def test_too_many_bad_records_over_all_tasks_leave_no_output(tmp_path, home, on_hadoop):
    job = write(tmp_path, {"numbers_job.py": PARSES_NUMBERS}) / "numbers_job.py"
    folder = write(tmp_path / "in", {"a": b"1\nbad\n", "b": b"bad\n"})
    message = fails("run", job, folder, "--max-bad-records", 1, *on_hadoop, "-o", f"{home}/out")
    assert "--max-bad-records" in message
    assert names_in(home) == ["tmp"]


def test_mapper_raw_gets_each_file_unpacked(tmp_path, home, on_hadoop):
    folder = write(tmp_path / "in", {"a é.gz": gzip.compress(b"\xff\xfe\r\n"), "_skipped": b"x"})
    other = write(tmp_path, {"b [1].bin": b"\0\1"}) / "b [1].bin"
    hadoop("fs", "-put", folder, home)
    job = JOBS / "whole_files.py"
    shipped = succeeds("run", job, f"hdfs://{home}", other, *on_hadoop)
    assert shipped.stdout == succeeds("run", job, folder, other).stdout
    assert "fffe0d0a" in shipped.stdout


def test_files_that_are_already_in_hdfs_reach_the_tasks(tmp_path, home, on_hadoop):
    folder = write(tmp_path / "in", {"plain": b"1", "odd name é": b"2", "dir/é": b"3"})
    hadoop("fs", "-put", folder, home)
    requirements_of_a_wheel(tmp_path)
    args = [
        "--files",
        f"hdfs://{home}/plain,hdfs://{home}/odd name é",
        "--dirs",
        f"hdfs://{home}/dir",
    ]
    args += ["--setup", "test $(cat plain 'odd name é' dir/é) = 123"]
    args += ["--py-files", *tmp_path.glob("*.whl"), "--one-step"]
    assert succeeds("run", MOODY, *args, *on_hadoop, stdin="shout").stdout == '"SHOUT"\t1\n'


def test_java_input_and_output_formats_are_used(on_hadoop):
    assert succeeds("run", JOBS / "java_formats.py", *on_hadoop, stdin="a=b\n").stdout == "b\ta\n"


def test_requirements_travel_and_compressed_output_prints(tmp_path, on_hadoop):
    args = ["--requirements", requirements_of_a_wheel(tmp_path), "--one-step"]
    args += ["-D", "mapreduce.output.fileoutputformat.compress=true"]
    assert succeeds("run", MOODY, *args, *on_hadoop, stdin="shout").stdout == '"SHOUT"\t1\n'


def test_a_class_with_no_file_runs_through_make_runner(tmp_path, home):
    factor = 7

    class Scaled(mrtools.Job):
        def mapper(self, _, line):
            self.increment_counter("lines", "read")
            yield line, factor / int(line)

    def runner(text):
        python = ["--python-bin", f"{sys.executable} -S"]
        path = str(text_file(tmp_path, text))
        return Scaled([path, "-r", "hadoop", "--no-conf", *python]).make_runner()

    with runner("2\n") as running:
        running.run()
        assert b"".join(running.cat_output()) == b'"2"\t3.5\n'
        assert running.counters() == [{"lines": {"read": 1}}]
        assert not running.fs.exists(f"hdfs://{home}/nothing")
    with runner("0\n") as running, pytest.raises(StepFailedException, match="ZeroDivisionError"):
        running.run()


def test_a_bundle_runs_without_mrtools(tmp_path, home):
    bundle = tmp_path / "my bundle"
    succeeds("bundle", MOODY, *bare_python("NEWEST"), "-D", f"odd={ODD}", "-o", bundle)
    hadoop("fs", "-put", write(tmp_path / "in", {"a b": b"x y\n", "c": b"x\n"}), home)
    command = [bundle / "run.sh", f"{home}/a b", f"{home}/c", f"{home}/out"]
    subprocess.run(command, check=True, capture_output=True)
    assert hadoop("fs", "-cat", f"{home}/out/part-*") == b'"x"\t2\n"y"\t1\n'
    assert names_in(home) == ["a b", "c", "out"]


def test_a_failed_task_shows_traceback_file_and_record(tmp_path, home, on_hadoop):
    path = text_file(tmp_path, "fine\nthis will raise é\nunread\n")
    message = fails("run", MOODY, path, "--one-step", *on_hadoop, "-o", f"{home}/out")
    assert 'File "moody.py", line' in message
    assert "ValueError: no such word allowed" in message
    assert str(path) in message
    assert "this will raise é" in message
    assert "subprocess failed" not in message
    assert names_in(home) == ["tmp"]
    assert names_in(f"{home}/tmp") == []


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("shout", [], ["No module named 'shouting'", "--requirements FILE"]),
        ("x", ["--python-bin", "python3.99"], ["There is no python3.99", "--python-bin"]),
        ("crash", [], ["status 3", "last words"]),
        ("hoard", ["-D", "mapreduce.map.memory.mb=384"], ["too much memory", "map.memory.mb=N"]),
    ],
    ids=["import", "interpreter", "crash", "memory"],
)
def test_each_kind_of_failure_has_its_own_message(tmp_path, on_hadoop, text, options, expected):
    message = fails("run", MOODY, text_file(tmp_path, text), *on_hadoop, *options)
    assert all(phrase in message for phrase in expected), message


def test_utf16_in_hdfs_is_refused(tmp_path, home, on_hadoop):
    hadoop("fs", "-put", write(tmp_path / "in", {"wide.txt": "a b\n".encode("utf-16")}), home)
    assert "wide.txt is UTF-16" in fails("run", MOODY, f"hdfs://{home}/wide.txt", *on_hadoop)


def test_existing_output_and_missing_input_start_no_job(tmp_path, home, on_hadoop):
    hadoop("fs", "-mkdir", "-p", f"{home}/out")
    before = len(applications())
    run = ["run", MOODY, *on_hadoop]
    assert "already exists. Remove it" in fails(*run, text_file(tmp_path, "x"), "-o", f"{home}/out")
    assert "/absent does not exist" in fails(*run, f"hdfs://{home}/absent")
    assert "/absent* does not exist" in fails(*run, f"hdfs://{home}/absent*")
    assert "out" in names_in(home)
    assert len(applications()) == before


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["ctrl_c", "sigterm"])
def test_a_signal_kills_the_application_and_leaves_nothing(tmp_path, home, on_hadoop, number):
    marker, before = tmp_path / "pid", len(applications())
    path = text_file(tmp_path, f"hang:{marker}")
    launcher = start("run", MOODY, path, "--one-step", *on_hadoop, "-o", f"{home}/out")
    # One signal comes while a task runs, the other the moment that YARN has the job.
    wait_until(marker.exists if number == signal.SIGINT else lambda: len(applications()) > before)
    launcher.send_signal(number)
    done = finish(launcher)

    assert done.returncode == 128 + number, done.stderr
    assert applications()[-1]["finalStatus"] == "KILLED"
    assert names_in(home) == ["tmp"]
    assert names_in(f"{home}/tmp") == os.listdir(tmp_path / "tmp") == []
    if marker.exists():
        wait_until(lambda: not Path("/proc", marker.read_text()).exists())
