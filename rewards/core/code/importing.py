"""Run a user's file as a module, with the modules beside it read afresh."""

import importlib
import linecache
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType, TracebackType
from typing import Self

from rewards.core.code.fingerprint import is_users
from rewards.core.files import Stamp, stamp

_PACKAGE = "_reward_code"  # the file's folder, so that it can't hide a module of its name, and `from . import` works
_earlier: set[str] = set()  # the modules that the last load imported


class FreshImports:
    """Inside it, the user's modules are compiled from their source, and noted in `files` and `sources`.

    Bytecode is never used: Python takes it as current after a second edit within one second.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.files: dict[Path, Stamp] = {}
        self.sources: dict[Path, bytes] = {}
        self.root = path.parent  # of the package that the file is in, if it is in one
        while (self.root / "__init__.py").exists() and (self.root.parent / "__init__.py").exists():
            self.root = self.root.parent
        in_package = (self.root / "__init__.py").exists()
        self.folders = [str(path.parent), *([str(self.root.parent)] if in_package else [])]

    def __enter__(self) -> Self:
        for name in _earlier:
            sys.modules.pop(name, None)
        _earlier.clear()
        importlib.invalidate_caches()
        self._arguments, sys.argv = sys.argv, [str(self.path)]  # for a file that parses its own
        sys.path[:0] = self.folders
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        """The folders go last on the path: a function may still import from them, but they hide nothing of ours."""
        sys.meta_path.remove(self)
        sys.argv = self._arguments
        for folder in self.folders:
            if folder in sys.path:
                sys.path.remove(folder)
            if folder not in sys.path:
                sys.path.append(folder)

    def run(self) -> ModuleType:
        """The file as a module. It is not `__main__`."""
        package = ModuleType(_PACKAGE)
        package.__path__ = [str(self.root)]
        package.__spec__ = ModuleSpec(_PACKAGE, None, is_package=True)
        package.__spec__.submodule_search_locations = package.__path__
        name = ".".join([_PACKAGE, *self.path.parent.relative_to(self.root).parts, self.path.stem.replace(".", "_")])
        loader = _SourceLoader(name, str(self.path), self)
        spec = spec_from_file_location(name, self.path, loader=loader)
        assert spec is not None
        module = module_from_spec(spec)
        sys.modules.update({_PACKAGE: package, name: module})  # dataclasses look a class's module up
        _earlier.update([_PACKAGE, name])
        loader.exec_module(module)
        return module

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        """As an entry of `sys.meta_path`. It leaves libraries to the next."""
        spec = PathFinder.find_spec(name, path)
        if spec is None or not is_users(spec):
            return None
        if isinstance(spec.loader, SourceFileLoader):
            spec.loader = _SourceLoader(name, spec.loader.path, self)
        elif spec.origin is not None:  # compiled, and so not to be loaded twice
            return None
        _earlier.add(name)
        return spec


class _SourceLoader(SourceFileLoader):
    def __init__(self, name: str, path: str, imports: FreshImports) -> None:
        super().__init__(name, path)
        self.imports = imports

    def get_code(self, fullname: str) -> CodeType:
        path = Path(self.path)
        self.imports.files[path] = stamp(path)
        source = self.imports.sources[path] = path.read_bytes()
        linecache.cache.pop(self.path, None)
        return compile(source, self.path, "exec", dont_inherit=True)
