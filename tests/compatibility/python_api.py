"""The Python API as names and traits, which are the same on any version of Python or a framework.

A name is the way that a program reaches a thing, so moving or renaming its class changes nothing.
"""

import dataclasses
import inspect
import re
import tempfile
from collections.abc import Mapping
from importlib import import_module
from types import UnionType
from typing import Annotated, ForwardRef, Literal, Union, Unpack, get_args, get_origin

from pydantic import BaseModel
from pydantic_core import to_jsonable_python
from typing_extensions import is_typeddict  # typing's does not know the kind that LangGraph uses

from tests.compatibility.changes import REQUIRED
from vividmemory import Config, VividMemory
from vividmemory.records.memory import Strength
from vividmemory.storage.changes import Picture
from vividmemory.storage.kinds import TYPES

# Each with the names that it exports outside `__all__`.
MODULES = {
    "vividmemory": (),
    "vividmemory.adapting": (),
    "vividmemory.config": (),
    "vividmemory.llm": (),
    "vividmemory.records": (),
    "vividmemory.tools": (),
    "vividmemory_langchain": ("VividChainMemory",),
    "vividmemory_llamaindex": (),
    "vividmemory_mcp": (),
    "vividmemory_openai_agents": (),
    "vividmemory_pydantic_ai": (),
}
_PROTOCOL = re.compile("__(a?enter|a?exit|bool|call|contains|getitem|iter|len|str)__")


def public_modules():
    for path, others in MODULES.items():
        module = import_module(path)
        for name in (*module.__all__, *others):
            yield from describe(f"{path}.{name}", getattr(module, name))
    with tempfile.TemporaryDirectory() as folder, empty_memory(folder) as memory:
        yield from namespaces("vividmemory.VividMemory", memory)


def empty_memory(folder):
    return VividMemory(f"{folder}/store", embedder=False, encryption_key=False)


def namespaces(name, instance):
    for key, member in _own_members(type(instance)).items():
        if isinstance(member, property) and not key.startswith("_"):
            cls = type(getattr(instance, key))
            if _is_ours(cls) and not is_model(cls):
                yield from _members(f"{name}.{key}", cls)


def settings(section=None, prefix=""):
    section = section or Config()
    for name, value in section:
        if isinstance(value, BaseModel):
            yield from settings(value, f"{prefix}{name}.")
            continue
        annotation = type(section).model_fields[name].annotation
        yield prefix + name, [default(value), *choices(annotation)]
        for model in filter(is_model, parts(annotation)):  # a section that is off unless given
            yield from settings(model(), f"{prefix}{name}.")


def stored_records():
    """A store leaves out what has its default, so to change one is to change what is stored."""
    for kind, record in {**TYPES, "strength": Strength}.items():
        yield kind, ["kind"]
        if record is not Picture:  # which is stored as its bytes
            yield from _stored_fields(kind, record)


def _stored_fields(owner, record):
    for field in dataclasses.fields(record):
        name = f"{owner} {field.name}"
        yield name, [_need_of_field(field), *choices(field.type)]
        for inner in filter(dataclasses.is_dataclass, parts(field.type)):
            if inspect.isclass(inner):  # and not a validator, which is a dataclass's instance
                yield from _stored_fields(name, inner)


def describe(name, thing):
    if inspect.isclass(thing):
        yield from _class(name, thing)
    elif inspect.isfunction(thing):
        yield from _function(name, thing)
    elif isinstance(thing, Mapping):
        yield name, ["mapping", *(f"has {key}" for key in sorted(thing))]
    else:
        yield name, ["value", *choices(thing)]


def _class(name, cls):
    if is_typeddict(cls):
        yield name, ["typed dict"]
        yield from _keys(name, cls)
        return
    yield name, ["class", *_bases(cls)]
    if issubclass(cls, tuple):
        yield from _parameters(name, cls)
    elif dataclasses.is_dataclass(cls):
        needs = {field.name: _need_of_field(field) for field in dataclasses.fields(cls)}
        yield from _parameters(name, cls, needs=needs)
    elif "__init__" in (members := _own_members(cls)) and cls is not Config:
        yield from _parameters(name, members["__init__"], skip=1)
    if is_model(cls) and cls is not Config:  # `settings` describes that
        declared = {key for one in _own_classes(cls) for key in inspect.get_annotations(one)}
        for key in sorted(declared & cls.model_fields.keys()):
            field = cls.model_fields[key]
            yield f"{name}.{key}", ["field", need_of_model_field(field)]
    yield from _members(name, cls)


def _bases(cls):
    if issubclass(cls, BaseException):
        return [f"is a {base.__name__}" for base in cls.__mro__[1:-2]]
    if issubclass(cls, tuple):  # a longer one would break `a, b, c = ...`
        return [f"tuple of {len(cls._fields)}"]
    foreign = {base for one in _own_classes(cls) for base in one.__bases__ if not _is_ours(base)}
    return sorted(f"is a {base.__name__}" for base in foreign - {object})


def _keys(name, cls):
    theirs = [base for base in getattr(cls, "__orig_bases__", ()) if is_typeddict(base)]
    inherited = {key for base in theirs if not _is_ours(base) for key in base.__annotations__}
    for key, annotation in cls.__annotations__.items():
        if key not in inherited:
            need = REQUIRED if key in cls.__required_keys__ else "optional"
            yield f"{name} {key}", [need, *choices(annotation)]


def _members(owner, cls):
    for key, member in _own_members(cls).items():
        name = f"{owner}.{key}"
        if key.startswith(("_", "model_")) and not _PROTOCOL.fullmatch(key):
            continue  # private, or put there by pydantic
        if isinstance(member, property):
            yield name, ["property", *(["settable"] if member.fset else [])]
        elif isinstance(member, classmethod | staticmethod):
            yield from _function(name, getattr(cls, key), "class method")
        elif inspect.isfunction(member):
            yield from _function(name, member, "method", skip=1)


def _function(name, function, kind="function", skip=0):
    traits = [f"async {kind}" if inspect.iscoroutinefunction(function) else kind]
    returned = inspect.signature(function).return_annotation
    if returned not in (None, inspect.Signature.empty):
        traits.append(f"returns {type_name(returned)}")
    yield name, traits
    if not name.endswith("__"):  # only Python calls those
        yield from _parameters(name, function, skip)


def _parameters(owner, function, skip=0, needs=None):
    parameters = list(inspect.signature(function).parameters.values())[skip:]
    for position, one in enumerate(parameters, 1):
        if one.kind is one.VAR_POSITIONAL:
            yield f"{owner} *", [f"from position {position}"]
        elif one.kind is one.VAR_KEYWORD:
            is_typed = get_origin(one.annotation) is Unpack
            keys = type_name(get_args(one.annotation)[0]) if is_typed else "any"
            yield f"{owner} **", [f"keywords: {keys}"]
        elif not one.name.startswith("_"):
            ways = [f"position {position}"] * (one.kind is not one.KEYWORD_ONLY)
            ways += ["keyword"] * (one.kind is not one.POSITIONAL_ONLY)
            need = REQUIRED if one.default is one.empty else default(one.default)
            need = (needs or {}).get(one.name, need)
            yield f"{owner} {one.name}", [*ways, need, *choices(one.annotation)]


def _is_ours(cls):
    return cls.__module__.startswith(("vividmemory", "tests."))


def _own_classes(cls):
    return [one for one in reversed(cls.__mro__) if _is_ours(one)]


def _own_members(cls):
    return {key: member for one in _own_classes(cls) for key, member in vars(one).items()}


def _need_of_field(field):
    if field.default_factory is not dataclasses.MISSING:
        return default(field.default_factory())
    return REQUIRED if field.default is dataclasses.MISSING else default(field.default)


def need_of_model_field(field):
    if field.is_required():
        return REQUIRED
    return default(field.get_default(call_default_factory=True))


def default(value):
    value = sorted(value) if isinstance(value, set | frozenset) else value
    return f"default {to_jsonable_python(value, fallback=lambda one: type(one).__name__)!r}"


def is_model(thing):
    return inspect.isclass(thing) and issubclass(thing, BaseModel)


def parts(annotation):
    """An annotation, and all that is inside it."""
    yield annotation
    for inner in get_args(annotation):
        yield from parts(inner)


def choices(annotation):
    literals = (part for part in parts(annotation) if get_origin(part) is Literal)
    return sorted({f"choice {value!r}" for literal in literals for value in get_args(literal)})


def alternatives(annotation):
    """The names of the types that a union allows."""
    origin, inner = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return alternatives(inner[0])
    if origin in (Union, UnionType):
        return sorted({name for one in inner for name in alternatives(one)})
    if origin is Literal:
        return sorted({type(value).__name__ for value in inner})
    if isinstance(annotation, ForwardRef | str):
        return [getattr(annotation, "__forward_arg__", annotation)]
    if annotation in (None, type(None)):
        return ["None"]
    if isinstance(annotation, list):  # a Callable's parameters
        return [f"[{', '.join(map(type_name, annotation))}]"]
    name = "..." if annotation is ... else (origin or annotation).__name__
    return [f"{name}[{', '.join(map(type_name, inner))}]" if inner else name]


def type_name(annotation):
    return " | ".join(alternatives(annotation))
