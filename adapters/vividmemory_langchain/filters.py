"""The dict filters of LangGraph's stores and of LangChain's vector stores."""

import operator
from collections.abc import Callable, Mapping
from typing import Any

from langchain_core.documents import Document

from vividmemory import InvalidInputError, Memory

Test = Callable[[Any], bool]
DocumentFilter = dict[str, Any] | Callable[[Document], bool]

_ORDERS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}
_OPERATORS = ("$eq", "$ne", *_ORDERS, "$in", "$nin", "$and", "$or")


def compile_filter(filter: Mapping[str, Any] | None) -> Test:
    """Return a test of a dict. A mistake in the filter is raised now, whatever is stored."""
    if not isinstance(filter, Mapping | None):
        raise InvalidInputError(
            f'A filter is a dict such as {{"year": {{"$gte": 2020}}}}, not {filter!r:.40}.'
        )
    return _test_for(filter or {})


def memory_test(
    filter: DocumentFilter | None, shown: Callable[[Memory], Document]
) -> Callable[[Memory], bool] | None:
    """Return a test of a memory, which passes if the filter passes the document shown for it."""
    if filter is None:
        return None
    if callable(filter):
        return lambda memory: filter(shown(memory))
    matches = compile_filter(filter)
    # A stored document has its metadata ready, which spares building each one.
    return lambda memory: matches((memory if memory.document else shown(memory)).metadata)


def _test_for(wanted: object) -> Test:
    if isinstance(wanted, Mapping):
        if not wanted:
            return lambda value: isinstance(value, dict)
        tests = [_clause(name, operand) for name, operand in wanted.items()]
        return lambda value: all(test(value) for test in tests)
    if isinstance(wanted, list | tuple):
        tests = list(map(_test_for, wanted))
        return lambda value: (
            isinstance(value, list)
            and len(value) == len(tests)
            and all(test(item) for test, item in zip(tests, value, strict=True))
        )
    return lambda value: bool(value == wanted)


def _clause(name: str, operand: Any) -> Test:
    if not str(name).startswith("$"):
        test = _test_for(operand)
        return lambda value: isinstance(value, dict) and test(value.get(name))
    if name not in _OPERATORS:
        raise InvalidInputError(f"Unknown operator {name!r:.40}. Use {', '.join(_OPERATORS)}.")
    if name in ("$eq", "$ne"):
        return lambda value: bool(value == operand) == (name == "$eq")
    if name in _ORDERS:
        if not isinstance(operand, int | float | str):
            raise InvalidInputError(f"{name} takes a number or text, not {operand!r:.40}.")
        return lambda value: _is_in_order(_ORDERS[name], value, operand)
    if not isinstance(operand, list | tuple):
        raise InvalidInputError(f"{name} takes a list, not {operand!r:.40}.")
    if name in ("$in", "$nin"):
        return lambda value: (value in operand) == (name == "$in")
    tests, combine = list(map(_test_for, operand)), all if name == "$and" else any
    return lambda value: combine(test(value) for test in tests)


def _is_in_order(order: Callable[[Any, Any], bool], value: Any, bound: Any) -> bool:
    """Compare two values as numbers if both are, or else as texts, which suits ISO dates."""
    try:
        return order(float(value), float(bound))
    except (TypeError, ValueError, OverflowError):
        return isinstance(value, str) and isinstance(bound, str) and order(value, bound)
