"""Everything an MRJob can say, through the command line."""

import bz2
import gzip
import lzma
import shutil
import sys
import tarfile

import pytest

COUNT = """
def mapper(self, _, line):
    for word in line.split():
        yield word, 1
def reducer(self, word, counts):
    yield word, sum(counts)
combiner = reducer
"""
SMALL_SPLITS = "-Dmapreduce.input.fileinputformat.split.maxsize=4"


def test_hooks_counters_and_prints(shell, way):
    shell.job("""
        def mapper_init(self): yield "mi", 1
        def mapper(self, _, line):
            self.increment_counter("a,b", "lines")
            self.set_status("busy")
            sys.stderr.write("reporter:counter:raw,n,2\\nnote\\n")
            yield line, 1
        def mapper_final(self): return [("mf", 1)]
        def combiner_init(self): yield "ci", 1
        def combiner(self, key, values): yield key, sum(values) * 10
        def combiner_final(self): yield "cf", 1
        def reducer_init(self): print("first é")
        def reducer(self, key, values): yield key, sum(values)
        def reducer_final(self):
            yield "rf", 1
            print("last")
    """)
    done = shell.run("run", "job.py", *way, stdin="x\nx\n")
    assert done.stdout == (
        'first é\n"cf"\t1\n"ci"\t1\n"mf"\t10\n"mi"\t10\n"x"\t20\n"rf"\t1\nlast\n'
    )
    assert "\ta;b\n\t\tlines=2\n\traw\n\t\tn=4\n" in done.stderr
    assert done.stderr.count("note\n") == 2 and "2 records in, 8 out" in done.stderr


def test_quiet_says_nothing(shell):
    shell.job(COUNT)
    assert shell.run("run", "-q", "job.py", stdin="a").stderr == ""


def test_inputs_of_every_kind(shell):
    shell.job(COUNT)
    shell.write("d/a.gz", gzip.compress(b"w\n") * 2)
    shell.write("d/sub/b.bz2", bz2.compress(b"w\r\n") * 2)
    shell.write("d/c.xz", lzma.compress(b"\xef\xbb\xbfw\rw"))
    for name in ("d/_hidden", "d/.hidden", "a[1].txt", "g1.log", "g2.log"):
        shell.write(name, "w")
    assert (
        shell.run("run", "job.py", "d", "a[1].txt", "g*.log", "-", stdin="w").stdout == '"w"\t10\n'
    )


def test_options_files_and_environment(shell, way):
    shell.write("code/words.txt", "from files")
    shell.write("code/tree/leaf", "from dirs")
    shell.write("code/helper.py", "NAME = 'from sibling'")
    shell.write("list of.txt", "from option")
    shutil.make_archive(str(shell.home / "code/pack"), "gztar", shell.home / "code/tree")
    shell.job(
        """
        FILES, DIRS, ARCHIVES = ["words.txt"], ["tree"], ["pack.tar.gz#pack"]
        JOBCONF = {"my.flag": True, "my.name": "job"}
        def configure_args(self):
            super().configure_args()
            self.add_passthru_arg("--memory")
            self.add_file_arg("--list")
        def mapper(self, _, line):
            paths = "words.txt", "tree/leaf", "pack/leaf", self.options.list
            names = "my_flag", "my_name", "GREETING", "mapreduce_task_ismap", "map_input_start"
            yield helper.NAME, [open(path).read() for path in paths]
            yield self.options.memory, [os.environ[name] for name in names]
        """,
        top="import helper",
        name="code/job.py",
    )
    args = "--memory", "the job's", "--list", "list of.txt", "-D", "my.name=typed"
    done = shell.run("run", "code/job.py", *way, *args, "--cmdenv", "GREETING=a $b", stdin="x")
    assert done.stdout.replace(", ", ",").splitlines() == [
        '"from sibling"\t["from files","from dirs","from dirs","from option"]',
        '"the job\'s"\t["true","typed","a $b","true","0"]',
    ]


def test_conf_file_and_setup(shell):
    shell.write(
        ".mrjob.conf", "runners: {inline: {cmdenv: {A: conf}, setup: ['export B=$(cat b# )']}}"
    )
    shell.write("b", "setup")
    shell.job("def mapper(self, _, line): yield os.environ['A'], os.environ['B']")
    assert shell.run("run", "job.py", stdin="x").stdout == '"conf"\t"setup"\n'


def test_commands_and_pre_filters(shell, way):
    shell.job("""
        def steps(self):
            return [
                MRStep(mapper_pre_filter="grep -v skip", mapper=self.m,
                       combiner_cmd="uniq", reducer_pre_filter="tr a b", reducer=self.r),
                MRStep(mapper_cmd="cut -f1", reducer_cmd="sed s/^/:/"),
            ]
        def m(self, _, line): yield line, 1
        def r(self, key, values): yield key * sum(values), None
    """)
    assert shell.run("run", "job.py", *way, stdin="a\nskip\na\nc").stdout == ':"b"\n:"c"\n'
    assert shell.run("run", "job.py", *way, stdin="skip").stdout == ""


def test_mapper_raw_gets_an_unpacked_copy(shell, way):
    shell.write("a b.txt.gz", gzip.compress(b"one\ntwo"))
    shell.job("""
        def mapper_raw(self, path, uri):
            yield os.path.basename(uri), open(path).read()
            os.remove(path)
    """)
    assert shell.run("run", "job.py", *way, "a b.txt.gz").stdout == '"a b.txt.gz"\t"one\\ntwo"\n'
    assert (shell.home / "a b.txt.gz").exists()


def test_overridden_plumbing_is_called(shell):
    shell.job("""
        def mapper(self, _, line): yield line, 1
        def reducer(self, key, values): yield key, sum(values)
        def map_pairs(self, pairs, step_num=0):
            return super().map_pairs(((k, v.upper()) for k, v in pairs), step_num)
        def run_reducer(self, step_num=0):
            self.stdout.write(b"header\\n")
            super().run_reducer(step_num)
    """)
    assert shell.run("run", "job.py", stdin="a\na").stdout == 'header\n"A"\t2\n'


def test_what_a_subprocess_prints_is_output(shell):
    shell.job("def mapper(self, _, line): os.system('echo ' + line)")
    assert shell.run("run", "job.py", stdin="a").stdout == "a\n"


def test_the_main_block_runs_once_and_tasks_see_it(shell, way):
    main = "TheJob.factor = 3\nTheJob.run()\nprint('done', file=sys.stderr)"
    shell.job("def mapper(self, _, line): yield line, self.factor", main=main)
    done = shell.run("run", "job.py", *way, stdin="a")
    assert (done.stdout, done.stderr.count("done")) == ('"a"\t3\n', 1)


def test_a_main_block_may_drive_runners(shell):
    shell.write("in", "a b a")
    main = """
        for _ in range(2):
            job = TheJob(["in"])
            with job.make_runner() as runner:
                runner.run()
                print(dict(job.parse_output(runner.cat_output())), os.listdir(runner.get_output_dir()).count("_SUCCESS"))
    """  # noqa: E501
    shell.job(COUNT, main=main)
    assert shell.run("run", "job.py").stdout == "{'a': 2, 'b': 1} 1\n" * 2


def test_a_script_with_no_run_call_still_runs(shell, way):
    shell.job(COUNT, main="pass")
    assert shell.run("run", "job.py", *way, stdin="a").stdout == '"a"\t1\n'


def test_import_time_code_sees_the_tasks_environment(shell):
    shell.write("in", "a\nb\nc\nd\n")
    shell.write("config.py", "import os; LIMIT = os.environ.get('LIMIT')")
    top = "import config, random; random.seed(1)"
    shell.job("def mapper(self, _, line): yield config.LIMIT, random.randrange(99)", top=top)
    found = shell.run("run", "job.py", "in", "--cmdenv", "LIMIT=5", SMALL_SPLITS).stdout
    assert found.splitlines()[::3] == ['"5"\t17'] * 2


def test_each_task_has_its_own_state_and_directory(shell):
    shell.write("a", "x")
    shell.write("b", "x")
    shell.job(
        """
        def mapper(self, _, line):
            SEEN.append(line)
            yield len(SEEN), os.path.exists("mark")
            open("mark", "w").close()
        def reducer(self, key, values): yield key, [len(SEEN), *values]
        """,
        top="SEEN = []",
    )
    assert shell.run("run", "job.py", "a", "b").stdout.replace(" ", "") == "1\t[0,false,false]\n"


def test_job_runs_by_itself(shell):
    shell.write("job.py", "import mrtools\nclass J(mrtools.Job):\n"
                "    def mapper(self, _, line): yield [line, 1], '/'\nJ.run()")  # fmt: skip
    done = shell.run("job.py", "--memory=1M", command=[sys.executable], stdin="a")
    assert done.stdout == '["a", 1]\t"/"\n' and "Step 1 of 1" in done.stderr


def test_keys_group_and_sort_by_their_bytes(shell):
    shell.job("""
        def mapper(self, _, line):
            for key in (10, 2, 1, 1.0, True, (1,), [1], (1.0,)): yield key, 1
        def reducer(self, key, values): yield repr(key), sum(values)
    """)
    found = shell.run("run", "job.py", stdin="x").stdout.replace('"', "").split()
    assert found == [
        "1",
        "1",
        "1.0",
        "1",
        "10",
        "1",
        "2",
        "1",
        "[1.0]",
        "1",
        "[1]",
        "2",
        "True",
        "1",
    ]


def test_the_same_bytes_on_any_number_of_cores(shell):
    shell.write("in", "".join(f"{n * 7919 % 60000} {n}\n" for n in range(200_000)))
    shell.job("""
        def mapper(self, _, line): yield line.split()[0], int(line.split()[1]) / 7
        def reducer(self, key, values):
            values = list(values)
            yield key, sum(values) / len(values)
        combiner = reducer
    """)
    for cores in (1, 5):
        shell.run("run", "job.py", "in", "--num-cores", cores, "-o", f"out{cores}")
    parts = shell.parts("out1")
    assert parts == shell.parts("out5") and list(parts) == ["_SUCCESS", "part-00000"]
    keys = [line.split()[0] for line in parts["part-00000"].splitlines()]
    assert keys == sorted(set(keys)) and len(keys) == 60000


@pytest.mark.parametrize(
    ("setup", "count"),
    [
        ("def reducer_init(self): self.n = 0", "self.n = n = self.n + 1"),
        ("n = 0", "self.n = n = self.n + 1"),
        ("seen = {0: 0}", "self.seen[0] += 1; n = self.seen[0]"),
        ("seen = []", "self.seen.append(key); n = len(self.seen)"),
        ("ids = iter(range(1, 10**9))", "n = next(self.ids)"),
    ],
)
def test_a_reducer_with_state_sees_every_key(shell, setup, count):
    shell.write("in", "".join(f"{n}\n" for n in range(100_000)))
    shell.job(f"""
        {setup}
        def mapper(self, _, line): yield line, 1
        def reducer(self, key, values):
            {count}
            yield None, n
    """)
    assert shell.run("run", "job.py", "in").stdout.endswith("null\t100000\n")


def test_a_reducer_count_gives_hadoops_partitions(shell):
    shell.job("INTERNAL_PROTOCOL = OUTPUT_PROTOCOL = RawProtocol\n"
              "def mapper(self, _, line): yield line, None\n"
              "def reducer(self, key, values): yield key, repr(next(values))")  # fmt: skip
    shell.run("run", "job.py", "-D", "mapred.reduce.tasks=3", "-o", "out", stdin="the\na")
    assert list(shell.parts().values()) == [b"", b"", b"the\tNone\n", b"a\tNone\n"]


def test_key_field_options_apply_to_classes(shell):
    shell.job("""
        SORT_VALUES = True
        JOBCONF = {
            "mapreduce.job.output.key.comparator.class":
                "org.apache.hadoop.mapred.lib.KeyFieldBasedComparator",
            "mapreduce.partition.keycomparator.options": "-k1,1 -k2,2nr",
        }
        def mapper(self, _, line): yield line[0], int(line[1:])
        def reducer(self, key, values): yield key, " ".join(map(str, values))
    """)
    assert shell.run("run", "job.py", stdin="a9\nb1\na10\na9").stdout == '"a"\t"10 9 9"\n"b"\t"1"\n'


def test_map_only_keeps_order_and_never_combines(shell):
    shell.write("in", "".join(f"{n}\n" for n in range(12)))
    shell.job("def mapper(self, _, line): yield 0, int(line)\ndef combiner(self, k, v): 1 / 0")
    done = shell.run("run", "job.py", "in", SMALL_SPLITS)
    assert done.stdout == "".join(f"0\t{n}\n" for n in range(12))
    assert "its combiner does not run" in done.stderr


@pytest.mark.parametrize("sort_values", [False, True])
def test_one_key_larger_than_memory(shell, sort_values):
    shell.write("in", "".join(f"{n * 7919 % 30000:05}\n" for n in range(30000)))
    shell.job(f"""
        SORT_VALUES = {sort_values}
        def mapper(self, _, line):
            yield "all", line
            yield "unread", line
        def reducer(self, key, values):
            yield key, key == "all" and " ".join(values)
    """)
    done = shell.run("run", "job.py", "in", "--memory=32K")
    numbers = (shell.home / "in").read_text().split()
    expected = " ".join(sorted(numbers) if sort_values else numbers)
    assert done.stdout == f'"all"\t"{expected}"\n"unread"\tfalse\n'


def test_the_summary_names_hot_keys(shell):
    shell.job(COUNT.replace("combiner = reducer", ""))
    assert '"a" (80%)' in shell.run("run", "job.py", stdin="a a a a b\n" * 3000).stderr


def test_archives_cannot_write_outside(shell):
    with tarfile.open(shell.home / "bad.tar", "w") as archive:
        archive.addfile(tarfile.TarInfo("../../../escaped"))
    shell.job(COUNT)
    assert "bad.tar" in shell.run("run", "job.py", "--archives=bad.tar", status=1).stderr


def test_the_debugger_works_inline(shell):
    shell.write("in", "word")
    shell.job("def mapper(self, _, line):\n    breakpoint()\n    yield line, 1")
    done = shell.run("run", "job.py", "-r", "inline", "in", "-o", "out", stdin="p line * 2\nc\n")
    assert "wordword" in done.stdout and shell.parts()["part-00000"] == b'"word"\t1\n'


@pytest.mark.parametrize(
    ("key", "tasks"), [("'x'", 1), ("os.environ['map_input_file'][:0] + 'x'", 70), ("where()", 70)]
)
def test_small_files_share_a_task_only_if_the_job_cannot_tell(shell, key, tasks):
    for number in range(70):
        shell.write(f"in/{number:02}", "\ufeff1\n2")
    top = "from mrjob.compat import jobconf_from_env as j\nwhere = lambda: j('a.b', 'x')"
    shell.job(f"def mapper(self, _, line): yield {key}, int(line)", top=top)
    shell.run("run", "job.py", "in", "-o", "out")
    parts = shell.parts()
    assert (len(parts) - 1, b"".join(parts.values())) == (tasks, b'"x"\t1\n"x"\t2\n' * 70)
    shell.write("in/41", "1\nbad")
    assert "in/41, line 2" in shell.run("run", "job.py", "in", status=1).stderr


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_nothing_written_to_a_kept_or_unclosed_stream_is_lost(shell, method):
    shell.env["MRTOOLS_START_METHOD"] = method
    log = shell.home / "log"
    body = f"""
        def mapper(self, _, line):
            stdout.write(line + "\\n")
            stderr.write("reporter:counter:kept,stream,1\\n")
            print("behind", file=sys.__stdout__)
            self.log = open({str(log)!r}, "w")
            self.log.write(line)
    """
    shell.job(body, top="from sys import stdout, stderr")
    done = shell.run("run", "job.py", stdin="a")
    assert (done.stdout, log.read_text()) == ("a\nbehind\n", "a") and "stream=1" in done.stderr


WITH_FILE_OPTION = """
def configure_args(self):
    super().configure_args()
    self.add_file_arg("--words", default="{default}")
def mapper(self, _, line):
    yield line, open(self.options.words).read()
"""


def test_a_file_options_default_is_shipped(shell, way):
    shell.job(WITH_FILE_OPTION.format(default="lists/words"))
    shell.write("lists/words", "usual")
    shell.write("other", "other")
    assert shell.run("run", "job.py", *way, stdin="a").stdout == '"a"\t"usual"\n'
    assert shell.run("run", "job.py", "--words=other", *way, stdin="a").stdout == '"a"\t"other"\n'


def test_files_come_before_a_file_options_default(shell):
    shell.job(WITH_FILE_OPTION.format(default="words") + "FILES = ['words']", name="src/job.py")
    shell.write("src/words", "beside the script")
    shell.write("words", "here")
    assert "beside the script" in shell.run("run", "src/job.py", stdin="a").stdout


def test_help_lists_only_our_runners(shell):
    said = shell.run("run", "wordcount", "--help").stdout
    assert "{local,inline,hadoop,emr}" in said and "dataproc" not in said


def test_configure_args_without_super_is_named(shell):
    shell.job("def configure_args(self): pass\ndef mapper(self, _, line): pass")
    assert "super().configure_args()" in shell.run("run", "job.py", status=1).stderr
