"""Recompiles a hook so that each `yield key, value` appends to a sink's lists.

That saves a generator and a call for every record, and a tuple for every pair. A hook that might
behave otherwise, or whose source is not at hand, is left alone.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import lru_cache
from math import inf
from types import CodeType, FunctionType, MethodType
from typing import Any, NamedTuple

from mrtools.plan.syntax import text_of
from mrtools.task.codecs import Codec, Pair
from mrtools.task.inlining.definitions import Definition, with_code
from mrtools.task.inlining.looping import looped
from mrtools.task.inlining.sites import Rewriter, Writes
from mrtools.task.inlining.syntax import OURS
from mrtools.task.jsontext import SCALARS
from mrtools.task.sinks import Sink

#: Runs a hook on records.
Feed = Callable[[Iterable[Pair]], object]
#: The job may have given these names another meaning.
_BUILTINS = (type, len, str, bytes, memoryview, tuple, list, BaseException)
_FIXED = {"scalars": SCALARS, **{builtin.__name__: builtin for builtin in _BUILTINS}}
_OF_THE_TASK = ("keys", "values", "batch", "flush", "snapshot", "write", "errors")
_LOOKS_AT_FRAMES = {"locals", "vars", "dir", "eval", "exec", "breakpoint", "f_locals"}


class _Form(NamedTuple):
    """How a hook is called, and what becomes of its keys."""

    is_method: bool
    #: It calls its third parameter with each pair, and does not yield.
    emits: bool
    writes: Writes
    #: It could be given each key as the text that the protocol would write.
    has_key_texts: bool


class _Compiled(NamedTuple):
    code: CodeType
    #: It takes an iterable of records, and not one record.
    loops: bool
    #: The value of every pair, if it appends none.
    constant: Any
    takes_key_texts: bool


class Hook:
    """A mapper, combiner or reducer that has been inlined."""

    def __init__(self, original: Any, compiled: _Compiled, codec: Codec) -> None:
        self._original, self._compiled, self._codec = original, compiled, codec
        #: It only hands its key on, so that need be neither decoded nor encoded again.
        self.takes_key_texts = compiled.takes_key_texts

    def feeding(self, sink: Sink) -> Feed:
        """Return a function that runs the hook on records, and leaves its pairs in *sink*."""
        original, compiled, json = self._original, self._compiled, self._codec.json
        sink.constant = compiled.constant
        keys = sink.lines if not json else sink.key_texts if self.takes_key_texts else sink.keys
        functions = sink.flush, json and json.snapshot, self._codec.function
        errors: list[BaseException] = []
        own = zip(_OF_THE_TASK, (keys, sink.values, sink.batch, *functions, errors))
        free = {OURS + name: value for name, value in (*_FIXED.items(), *own)}
        function: Any = with_code(getattr(original, "__func__", original), compiled.code, free)
        if isinstance(original, MethodType):
            function = MethodType(function, original.__self__)

        def run(records: Iterable[Pair]) -> None:
            if compiled.loops:
                function(records)
            else:
                for key, value in records:
                    function(key, value)
                    if errors:
                        break
            if errors:
                raise errors[0]

        return run


def inline(
    hook: Any, codec: Codec, longest_source: float = inf, *, has_key_texts: bool = False
) -> Hook | None:
    """Return *hook* inlined for writing with *codec*, if it can be and its file is not too long."""
    # A decorator may have copied the first attribute, but then it has changed the second.
    emits = getattr(hook, "gives_emit_to", None) is getattr(hook, "__wrapped__", False)
    original = hook.gives_emit_to if emits else hook
    is_method = isinstance(original, MethodType)
    function = original.__func__ if is_method else original
    if type(function) is not FunctionType or len(text_of(function.__code__)) > longest_source:
        return None
    writes = Writes.UNKNOWN
    if codec.json:
        writes = Writes.JSON if codec.keyed else Writes.JSON_VALUES
    form = _Form(is_method, emits, writes, has_key_texts and writes is Writes.JSON)
    compiled = _compile(function.__code__, function.__code__.co_filename, form)
    return compiled and Hook(original, compiled, codec)


@lru_cache(maxsize=64)
def _compile(code: CodeType, _file: str, form: _Form) -> _Compiled | None:
    # Code from two files can be equal, so the file is part of what the cache looks up.
    try:
        return _rewritten(Definition(code), code, form)
    except (LookupError, SyntaxError, RecursionError):  # the last two if it is nested too deeply
        return None


def _rewritten(definition: Definition, code: CodeType, form: _Form) -> _Compiled | None:
    function, parameters = definition.node, definition.parameters
    if len(parameters) != form.is_method + 2 + form.emits or _LOOKS_AT_FRAMES & {*code.co_names}:
        return None
    owner, (key, value, *emit) = parameters[: form.is_method], parameters[form.is_method :]
    rewriter = Rewriter(function, key if form.has_key_texts else None, emit, form.writes)
    if not rewriter.is_safe():
        return None
    body = rewriter.rewritten(function.body)
    loop = looped(body, code, owner, key, value)
    parameters = [*owner, OURS + "records"] if loop else [*owner, key, value]
    free = [OURS + name for name in (*_FIXED, *_OF_THE_TASK, *rewriter.kinds)]
    new_code = definition.compile(parameters, loop or body, free)
    return _Compiled(new_code, bool(loop), rewriter.constant, rewriter.takes_key_texts)
