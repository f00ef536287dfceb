"""A configuration: where a run's records come from, and where they go."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any

from mrtools.api import as_paths, build_job, hashable, is_tiny, run_built, settled
from mrtools.engine.schedule import growing_sizes, split_size
from mrtools.mapred.files import Files
from mrtools.mapred.functions import curry
from mrtools.mapred.jobs import Function, job
from mrtools.plan.steps import Step
from mrtools.records.splits import Split, Window
from mrtools.task.batches import next_batch, weigh
from mrtools.task.codecs import Pair

#: Objects weigh about this many times their text, and splits are sized by text.
_BULK = 3


@dataclass(frozen=True)
class Configuration:
    #: Returns a sequence or generator, a mapping, or paths.
    load: Callable[[], Any] | None = None
    #: Is given an iterator of (key, value). run() returns what it returns.
    save: Callable[[Iterator[Pair]], Any] = list
    #: Command-line arguments for the engine, such as "--memory".
    args: Sequence[object] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "args", tuple(self.args))

    def extend(self, **changes: Any) -> Configuration:
        """Return a copy with these fields changed."""
        return replace(self, **changes)

    @curry
    def run(
        self, mapper: Any, reducer: Function | None = None, combiner: Function | None = None
    ) -> Any:
        """Run the functions, or a class from job(), and return what save returns."""
        if not callable(self.load):
            raise TypeError("load must be a function that returns the data: load=lambda: data")
        job_class = mapper if isinstance(mapper, type) else job(mapper, reducer, combiner)
        data = settled(self.load())
        if isinstance(data, Files):
            traits = {"INPUT_PROTOCOL": data.protocol, "__module__": job_class.__module__}
            job_class, data = type(job_class.__name__, (job_class,), traits), data.paths
        paths = as_paths(data)
        instance = build_job(job_class, self.args, paths or ())
        if not paths and instance.options.runner not in (None, "local", "inline"):
            raise ValueError("A cluster reads files. Have load return paths.")
        inputs = None if paths else partial(_splits, data)
        result = run_built(instance, inputs, tiny=not paths and is_tiny(data))
        return self.save((hashable(key), value) for key, value in result)


def configuration(
    load: Callable[[], Any] | None = None,
    save: Callable[[Iterator[Pair]], Any] = list,
    args: Sequence[object] = (),
) -> Configuration:
    """Return a configuration. *load* plays Hadoop's InputFormat, *save* its OutputFormat."""
    return Configuration(load, save, args)


def _splits(data: Iterable[Any] | Mapping[Any, Any], step: Step) -> Iterator[Split]:
    """Return splits that hold the objects themselves."""
    return _even_splits(data, step) if isinstance(data, (list, tuple)) else _growing_splits(data)


def _even_splits(items: Sequence[Any], step: Step) -> Iterator[Split]:
    weight = weigh(items)
    count = max(min(round(weight / _BULK / split_size(step, weight // _BULK)), len(items)), 1)
    for number in range(count):
        own = range(len(items) * number // count, len(items) * (number + 1) // count)
        pairs = own, Window(items, own)
        yield Split("the data", length=weight // count, pairs=pairs, records_before=own.start)


def _growing_splits(data: Iterable[Any] | Mapping[Any, Any]) -> Iterator[Split]:
    """Draw on *data* only as tasks start."""
    keys = iter(data) if isinstance(data, Mapping) else None
    items, start, count = iter(data.values() if isinstance(data, Mapping) else data), 0, 16
    for size in growing_sizes():
        values: list[Any] = []
        weight = 0
        while weight < _BULK * size and (batch := list(islice(items, count))):
            values += batch
            weight += (added := weigh(batch))
            count = next_batch(count, len(batch), added)
        if start and not values:
            return
        end = start + len(values)
        pairs = list(islice(keys, len(values))) if keys else range(start, end), values
        yield Split("the data", length=weight, pairs=pairs, records_before=start)
        if weight < _BULK * size:
            return
        start = end
