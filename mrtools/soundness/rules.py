"""The rules that a job can break: what each says, and what to change."""

from typing import NamedTuple


class Rule(NamedTuple):
    law: str
    remedy: str


RULES = {
    "value-order": Rule(
        "The answer must not depend on the order of a key's values. Hadoop promises none.",
        "Sort the values, and break ties by the whole value. For a group too large for that, set "
        "SORT_VALUES = True and start each value with what it should sort by.",
    ),
    "splits": Rule(
        "The answer must not depend on which records share a map task. Hadoop may cut a file "
        "between any two lines, and each task starts afresh.",
        "Treat each line alone: know a header by its text, and group related lines by key in a "
        "reducer. If the mapper yields partial results, make a reducer merge them all. To read "
        "each file from its start, use mapper_raw.",
    ),
    "reducers": Rule(
        "The answer must not depend on the number of reducers. Each sees only some of the keys.",
        "Send what must meet to one key, in a further step if need be, or set "
        "mapreduce.job.reduces to 1 in this step's jobconf.",
    ),
    "combiner": Rule(
        "The answer must be the same whether the combiner runs never, once or often, on any part "
        "of a key's values.",
        "Make the combiner keep the key and yield values of the kind it reads, such as (sum, "
        "count) for a mean. Leave counting, dividing and filtering to the reducer, which must "
        "accept combined and uncombined values alike. Or remove the combiner.",
    ),
    "rerun": Rule(
        "A task that is run again must give the same records. Hadoop reruns failed and slow tasks.",
        "Derive ids and random choices from the record, as with random.Random(line) or hashlib. "
        "Pass the current time in as an option. Keep nothing outside the task's directory.",
    ),
    "hash-seed": Rule(
        "The answer must not depend on hash() or on the order of a set. Each process has its own.",
        "Use sorted() on a set before its order can show, and zlib.crc32 or hashlib for hash().",
    ),
    "shared-state": Rule(
        "A task must not rely on what another left in memory. Each has a process of its own.",
        "Yield what the next function needs, under a key that it will get, instead of keeping it "
        "in a global, on the class or on self.",
    ),
    "launcher-state": Rule(
        "A task must not rely on what the launcher set up. A node loads the job anew.",
        "Pass values with add_passthru_arg() and files with add_file_arg(), and read them in "
        "mapper_init or reducer_init.",
    ),
    "unsent-option": Rule(
        "An option reaches tasks only if it is declared as one to pass on. They get its default.",
        "Declare it with add_passthru_arg() or add_file_arg().",
    ),
    "unshipped": Rule(
        "A node has only the files, modules and variables that are shipped to it.",
        "List a file in FILES, and open it by its bare name. An option made by add_file_arg() "
        "ships the file that it names. Import a module by a "
        "written name, or ship it with --py-files. Set a variable, such as TZ, with --cmdenv. "
        "What one task writes to disk, no other can read.",
    ),
    "values-twice": Rule(
        "`values` can be read once. A second pass is silently empty.",
        "Work everything out in one pass, or begin with: values = list(values)",
    ),
    "values-as-list": Rule(
        "`values` is an iterator. It has no length, no index and none of a list's methods.",
        "Begin with: values = list(values). If one key's values may not fit in memory, count "
        "them as you loop, or use spooled(values) from mrtools.toolkit.",
    ),
    "not-yielded": Rule(
        "Records must be yielded. A returned pair is lost, or read as two records.",
        "Write `yield key, value`, and `yield from` to call a helper that yields.",
    ),
    "not-a-pair": Rule(
        "Each record must be a key and a value.",
        "Write `yield key, value`, with None for a key that you do not need.",
    ),
    "equal-keys": Rule(
        "Equal keys must be encoded alike. Hadoop groups by bytes, so these form separate groups.",
        "Build keys one way: a tuple of sorted items for a dict or a set, and one type for a "
        "number. Pickle can spell equal keys differently, so prefer JSON between steps.",
    ),
    "print": Rule(
        "Whatever a task prints to stdout becomes a record.",
        "Print messages with file=sys.stderr, or use set_status() or a counter.",
    ),
    "unused-hook": Rule(
        "mrjob calls a hook only if it has the exact name, or if steps() lists it.",
        "Correct its name or indentation, or list it in steps(). Remove it if it is not wanted.",
    ),
    "idle-combiner": Rule(
        "Hadoop runs no combiner in a step that has no reducer.",
        "Add a reducer. It can often be the same function.",
    ),
}
