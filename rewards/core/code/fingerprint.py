"""A digest of a function and of all that it uses: helpers, constants, closures and the user's other modules.

Comments, line numbers and the rest of its file are left out, so an edit recomputes only the functions that it touches.
An installed library counts by its name and version. What a function reads from files or the network is not seen.
"""

import dis
import hashlib
import importlib
import importlib.util
import marshal
import pickle
import site
import sys
import sysconfig
import uuid
import weakref
from collections.abc import Callable
from contextlib import suppress
from functools import cache, lru_cache
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple

_LOOKS_UP_BY_TEXT = frozenset({"getattr", "vars", "globals", "eval", "exec"})
_LARGE_TENSOR = 2**16  # elements. A larger one is not read each time that a run is scored
_tokens: dict[int, str] = {}  # by the id of a living object
_kept_alive: list[object] = []  # those whose death can't be seen, so that no other object gets their id


class Fingerprint(NamedTuple):
    """`reached` lists the user's functions that the digest covers."""

    digest: str
    reached: tuple[FunctionType, ...]


def fingerprint(target: Callable[..., Any], sources: str | None = None) -> Fingerprint:
    """The fingerprint of `target` as it is at this moment.

    Some objects can't be read, such as a lock or a connection. `sources`, a digest of the files that made them, stands
    in for those. Without it they count by their identity, and no other process gets the same digest.
    """
    hashed = hashlib.sha256(sys.version.encode())
    reader = _StateReader(hashed.update, sources)
    try:
        reader.dump(target)
    except Exception:  # whatever an object's own pickling raises
        hashed.update((sources or uuid.uuid4().hex).encode())
    return Fingerprint(hashed.hexdigest()[:32], tuple(reader.reached))


@lru_cache(maxsize=4096)
def is_library(filename: str | None) -> bool:
    """Whether a file is part of Python, of an installed package or of Reward Desk. So is a module without a file."""
    if filename is None or filename.startswith("<frozen"):
        return True
    return any(Path(filename).is_relative_to(folder) for folder in _library_folders())


def is_users(spec: ModuleSpec) -> bool:
    """Whether a module that is yet to be imported is the user's own."""
    return not is_library(spec.origin if spec.has_location else next(iter(spec.submodule_search_locations or ()), None))


@cache
def _library_folders() -> list[str]:
    ours = str(Path(__file__).parents[2])
    return [ours, sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]


class _CodeFacts(NamedTuple):
    digest: bytes
    names: tuple[str, ...]  # of the globals and attributes that it reads
    imports: tuple[tuple[str, tuple[str, ...]], ...]  # each module that it imports as it runs, and what from it


@lru_cache(maxsize=4096)
def _facts(code: CodeType) -> _CodeFacts:
    """What a function's code does, with that of the functions and comprehensions inside it."""
    inner = [_facts(value) for value in code.co_consts if isinstance(value, CodeType)]
    constants = [
        sorted(map(repr, value)) if isinstance(value, frozenset) else repr(value)
        for value in code.co_consts
        if not isinstance(value, CodeType)
    ]
    shape = code.co_argcount, code.co_kwonlyargcount, code.co_flags, code.co_varnames, code.co_freevars
    parts = code.co_code, code.co_exceptiontable, code.co_names, shape, constants, [facts.digest for facts in inner]
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    imports = [
        ("." * level.argval + step.argval, members.argval or ())
        for level, members, step in zip(steps, steps[1:], steps[2:], strict=False)
        if step.opname == "IMPORT_NAME"
    ]
    return _CodeFacts(
        hashlib.sha256(marshal.dumps(parts, 2)).digest(),
        tuple(sorted(set(code.co_names).union(*(facts.names for facts in inner)))),
        (*imports, *(found for facts in inner for found in facts.imports)),
    )


class _StateReader(pickle.Pickler):
    """Pickles a function's whole state into a hash. Nothing is ever unpickled."""

    def __init__(self, write: Callable[[bytes], None], sources: str | None) -> None:
        super().__init__(SimpleNamespace(write=write), protocol=5)
        self.sources = sources
        self.reached: list[FunctionType] = []

    def persistent_id(self, value: Any) -> list[str] | None:
        """A set of texts, in an order that every process agrees on."""
        is_texts = type(value) in (set, frozenset) and all(type(item) is str for item in value)
        return [type(value).__name__, *sorted(value)] if is_texts else None

    def reducer_override(self, value: Any) -> Any:
        """Each object as a placeholder and its state. Pickle writes a state last, so it may refer to its object."""
        return NotImplemented if value is object else (object, (), [self._state(value)])

    def _state(self, value: Any) -> Any:
        if isinstance(value, FunctionType):
            return self._function_state(value)
        if isinstance(value, ModuleType):
            return _library_name(value.__name__) if _is_library_module(value) else _contents(vars(value))
        if isinstance(value, type):
            return _class_state(value)
        if isinstance(value, property):
            return value.fget, value.fset
        if isinstance(value, MappingProxyType):
            return dict(value)
        if hasattr(type(value), "data_ptr"):
            return self._tensor_state(value)
        if type(value).__name__ == "ScriptFunction":
            return value.code, str(value.inlined_graph)
        return self._object_state(value)

    def _function_state(self, function: FunctionType) -> Any:
        closure = []
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # a cell that has no value yet
                closure.append(cell.cell_contents)
        if is_library(function.__code__.co_filename):
            return _library_name(function.__module__), function.__code__.co_qualname, closure
        self.reached.append(function)
        facts = _facts(function.__code__)
        package = function.__globals__.get("__package__")
        used = _used(function.__globals__, facts.names, set())
        imported = [_imported(module, members, package) for module, members in facts.imports]
        annotations = {name: str(kind) for name, kind in function.__annotations__.items()}
        defaults = function.__defaults__, function.__kwdefaults__
        return facts.digest, annotations, defaults, closure, used, imported, vars(function)

    def _tensor_state(self, tensor: Any) -> Any:
        with suppress(Exception):  # a storage, or a tensor of a kind that NumPy lacks
            if self.sources is None and tensor.numel() > _LARGE_TENSOR:
                return _token(tensor), tensor._version
            return tensor.numpy(force=True)
        return self._object_state(tensor)

    def _object_state(self, value: Any) -> Any:
        wrapped = getattr(value, "__wrapped__", None) if callable(value) else None  # as under functools.cache
        try:
            reduced = value.__reduce_ex__(5)
        except Exception:  # it can't be pickled
            return type(value), wrapped or self.sources or _token(value)
        if isinstance(reduced, str):
            return type(value), reduced, wrapped
        return reduced[:3], [list(items) for items in reduced[3:5] if items is not None]


def _class_state(kind: type) -> Any:
    module = sys.modules.get(kind.__module__)
    if module is not None and _is_library_module(module):
        return _library_name(kind.__module__), kind.__qualname__
    methods = {name: getattr(member, "__func__", member) for name, member in vars(kind).items()}
    kept = {name: member for name, member in methods.items() if not _is_machinery(name) or callable(member)}
    return kind.__qualname__, kind.__bases__, kept


def _is_machinery(name: str) -> bool:
    return name.startswith(("__", "_abc_"))


def _is_library_module(module: ModuleType) -> bool:
    """A notebook's `__main__` has no file, and nor has a folder without `__init__.py`."""
    location = vars(module).get("__file__") or next(iter(vars(module).get("__path__", ())), None)
    return module.__name__ != "__main__" and is_library(location)


def _library_name(module: str | None) -> str:
    package = sys.modules.get(str(module).partition(".")[0])
    return f"{module} {vars(package).get('__version__') if package else ''}"


def _contents(namespace: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in namespace.items() if not _is_machinery(name)}


def _used(namespace: dict[str, Any], names: tuple[str, ...], seen: set[int]) -> dict[str, Any]:
    """What code that mentions `names` can read of a module, and of the user's modules that it reaches through that."""
    if not _LOOKS_UP_BY_TEXT.isdisjoint(names) and (seen or {"globals", "eval", "exec"}.intersection(names)):
        return _contents(namespace)
    seen.add(id(namespace))
    used = {name: namespace[name] for name in names if name in namespace}
    for name, value in used.items():
        if isinstance(value, ModuleType) and not _is_library_module(value):
            narrowed = None if id(vars(value)) in seen else _used(vars(value), names, seen)
            used[name] = value if narrowed == {} else narrowed  # a module that is only passed on counts whole
    return used


def _imported(name: str, members: tuple[str, ...], package: str | None) -> Any:
    """The user's module that an import inside a function gives. A library is not imported for this."""
    with suppress(Exception):  # the function will meet the fault itself, if it gets that far
        full_name = importlib.util.resolve_name(name, package)
        found = importlib.util.find_spec(full_name.partition(".")[0])
        if found is not None and is_users(found):
            module = importlib.import_module(full_name)
            __import__(full_name, fromlist=members)
            return module
    return name


def _token(value: object) -> str:
    """A text that no other object has, in this process or another."""
    if id(value) not in _tokens:
        _tokens[id(value)] = uuid.uuid4().hex
        try:
            weakref.finalize(value, _tokens.pop, id(value))
        except TypeError:
            _kept_alive.append(value)
    return _tokens[id(value)]
