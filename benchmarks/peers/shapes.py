"""The engine's shapes as plain functions, for Dask and Spark to share."""

import json
import re

WORD = re.compile(r"[\w']+")
STOP_WORDS = {"a", "and", "in", "of", "or", "the", "to"}


def words(line):
    return WORD.findall(line.lower())


def content(path):
    with open(path, encoding="utf-8") as file:
        return file.read()


def lowered(line):
    return [word.lower() for word in WORD.findall(line)]


def telling_words(line):
    return [word for word in map(str.lower, WORD.findall(line)) if word not in STOP_WORDS]


def measures(line):
    return [("chars", len(line) - 1), ("words", len(line.split())), ("lines", 1)]


def reading(line):
    sensor, number = line.split(",")
    return sensor, float(number)


def pairs(line):
    found = words(line)
    return list(zip(found, found[1:]))


def by_shape(counted):
    word, count = counted
    return (word[:3], len(word)), (count, word)


def order(line):
    _, customer, _, product, quantity, price = line.split(",")
    return customer, (product, int(quantity), float(price))


def summary(orders):
    products, quantities, prices = zip(*orders)
    return len(set(products)), sum(quantities), max(prices)


def parsed(line):
    time, customer, town, _, quantity, price = line.split(",")
    if quantity != "1":
        return customer, {"time": int(time), "town": town, "paid": int(quantity) * float(price)}
    return None


def timed(line):
    time, customer, _, product, _, _ = line.split(",")
    return customer, (int(time), product)


def longest_pause(orders):
    times = [time for time, _ in sorted(orders)]
    return max((b - a for a, b in zip(times, times[1:])), default=0)


def as_line(pair):
    return f"{json.dumps(pair[0])}\t{json.dumps(pair[1])}"
