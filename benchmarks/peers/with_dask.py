"""usage: with_dask.py SHAPE INPUT OUTPUT. Folds wherever it can, as Dask's docs advise."""

import glob
import os
import sys

import dask.bag
import shapes


def gathered(bag):
    """Group values by key with foldby, which is several times faster than Bag.groupby."""

    def add(values, pair):
        if values is None:
            return [pair[1]]
        values.append(pair[1])
        return values

    def join(values, more):
        values += more
        return values

    return bag.foldby(0, add, None, join)


def hot_keys(lines):
    return lines.map(shapes.words).flatten().frequencies()


def compound_keys(lines):
    return lines.map(shapes.pairs).flatten().frequencies()


def several_steps(lines):
    commonest = hot_keys(lines).map(shapes.by_shape).foldby(0, max, combine=max)
    counts = commonest.starmap(lambda shape, best: (shape[0], best[1][0]))
    return counts.foldby(0, lambda total, pair: total + pair[1], 0, lambda a, b: a + b, 0)


def compound_values(lines):
    return gathered(lines.map(shapes.order)).starmap(lambda k, v: (k, shapes.summary(v)))


def map_only(lines):
    return lines.map(shapes.parsed).filter(None)


def sort_values(lines):
    return gathered(lines.map(shapes.timed)).starmap(lambda k, v: (k, shapes.longest_pause(v)))


def read(path):
    if os.environ.get("AS_LIST"):
        with open(path, encoding="utf-8") as file:
            return dask.bag.from_sequence(file.read().splitlines(), npartitions=2 * os.cpu_count())
    if os.path.isdir(path):
        files = sorted(glob.glob(path + "/*"))
        return dask.bag.read_text(files, files_per_partition=len(files) // (2 * os.cpu_count()) + 1)
    if path.endswith(".gz"):
        return dask.bag.read_text(path)
    return dask.bag.read_text(path, blocksize=os.path.getsize(path) // (2 * os.cpu_count()) + 1)


if __name__ == "__main__":
    shape, source, target = sys.argv[1:]
    globals()[shape](read(source)).map(shapes.as_line).to_textfiles(target + "/*.txt")
