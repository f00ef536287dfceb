import sys

import pytest

from mrtools.cli.jobs import job_names
from mrtools.cli.scripts import library_job
from tests.library.support import COMMANDS, INPUTS, output, write, write_inputs
from tests.support import MRTOOLS


def test_every_job_is_listed_and_has_a_command_in_these_tests(shell):
    listed = [line.split(None, 1)[0] for line in shell.run("jobs").stdout.splitlines()]
    assert listed == job_names() == sorted({line.split()[0] for line in COMMANDS.values()})


@pytest.mark.parametrize("name", job_names())
def test_help_explains_a_job(name, capsys):
    job = library_job(name)
    with pytest.raises(SystemExit):
        job(["--help"])
    printed = capsys.readouterr().out
    assert printed.startswith(job.__doc__.partition("\n")[0])
    assert "--max-bad-records N" in printed


@pytest.mark.parametrize("name", COMMANDS)
def test_mrtools_check_finds_nothing(shell, name):
    write_inputs(shell.home)
    assert shell.run("check", *COMMANDS[name].split()).returncode == 0


@pytest.mark.parametrize("name", COMMANDS)
def test_small_files_give_the_same_whether_or_not_they_share_tasks(tmp_path, monkeypatch, name):
    for file, make in INPUTS.items():
        (folder := tmp_path / file).mkdir()
        lines = make()
        header = lines[:1] if file.endswith(".csv") else []
        for number in range(5):
            write(folder, f"{number}-{file}", header + lines[len(header) + number :: 5])
    monkeypatch.chdir(tmp_path)
    apart = output(*COMMANDS[name].split())
    monkeypatch.setattr("mrtools.engine.schedule._MANY_FILES", 1)
    assert sorted(output(*COMMANDS[name].split()).splitlines()) == sorted(apart.splitlines()) != []


#: Prints the peak memory, in MB, of the largest process of a command.
PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10)
"""
WIDE = "x" * 100


@pytest.mark.skipif(sys.platform != "linux", reason="ru_maxrss has other units elsewhere")
@pytest.mark.parametrize(
    ("command", "line"),
    [
        ("join --on a --how outer --columns a,b one.txt", f"k,{WIDE}{{}}"),
        ("sort --columns a,b --by a", f"k,{WIDE}{{}}"),
        ("index --by-line", f"{WIDE}{{}}\tword"),
    ],
    ids=["join", "sort", "index"],
)
def test_one_key_with_all_the_values_needs_no_more_memory_as_they_grow(shell, command, line):
    shell.write("one.txt", "k,1\n")

    def peak(count):
        write(shell.home, "hot.txt", list(map(line.format, range(count))))
        ours = [*MRTOOLS, "run", *command.split(), "--memory", "32M"]
        return int(shell.run(*ours, "hot.txt", command=[sys.executable, "-c", PEAK]).stdout)

    # Holding the 600,000 further values would take 100 MB.
    assert peak(900_000) < peak(300_000) + 40
