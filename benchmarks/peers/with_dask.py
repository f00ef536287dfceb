"""usage: with_dask.py SHAPE INPUT OUTPUT. Folds wherever it can, as Dask's docs advise."""

import glob
import math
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


def summed(bag):
    return bag.foldby(0, lambda total, pair: total + pair[1], 0, lambda a, b: a + b, 0)


def hot_keys(lines):
    return lines.map(shapes.words).flatten().frequencies()


def compound_keys(lines):
    return lines.map(shapes.pairs).flatten().frequencies()


def several_steps(lines):
    commonest = hot_keys(lines).map(shapes.by_shape).foldby(0, max, combine=max)
    counts = commonest.starmap(lambda shape, best: (shape[0], best[1][0]))
    return summed(counts)


def compound_values(lines):
    return gathered(lines.map(shapes.order)).starmap(lambda k, v: (k, shapes.summary(v)))


def map_only(lines):
    return lines.map(shapes.parsed).filter(None)


def sort_values(lines):
    return gathered(lines.map(shapes.timed)).starmap(lambda k, v: (k, shapes.longest_pause(v)))


def totals(lines):
    return summed(lines.map(shapes.measures).flatten())


def lowered(texts):
    return texts.map(shapes.lowered).flatten().frequencies()


whole_files = cached = sampled = lowered


def commonest(lines):
    return lowered(lines).topk(10, key=1)


def stop_words(lines):
    return lines.map(shapes.telling_words).flatten().frequencies()


hooked = stop_words


def per_file(lines):
    return lines.map_partitions(lambda part: [("words", sum(len(line.split()) for line in part))])


def floats(lines):
    return gathered(lines.map(shapes.reading)).starmap(lambda k, v: (k, math.fsum(v)))


def hot(lines):
    pairs = lines.map(lambda line: ("all", float(line.split(",")[1])))
    return gathered(pairs).starmap(lambda k, v: (k, math.fsum(v)))


def read(path):
    if os.environ.get("AS_LIST"):
        with open(path, encoding="utf-8") as file:
            return dask.bag.from_sequence(file.read().splitlines(), npartitions=2 * os.cpu_count())
    if os.path.isdir(path):
        files = sorted(glob.glob(path + "/*"))
        if sys.argv[1] == "whole_files":
            paths = dask.bag.from_sequence(files, npartitions=2 * os.cpu_count())
            return paths.map(shapes.content)
        if os.environ.get("FILE_BY_FILE"):
            return dask.bag.read_text(files)
        return dask.bag.read_text(files, files_per_partition=len(files) // (2 * os.cpu_count()) + 1)
    if path.endswith(".gz"):
        return dask.bag.read_text(path)
    return dask.bag.read_text(path, blocksize=os.path.getsize(path) // (2 * os.cpu_count()) + 1)


if __name__ == "__main__":
    shape, source, target = sys.argv[1:]
    globals()[shape](read(source)).map(shapes.as_line).to_textfiles(target + "/*.txt")
