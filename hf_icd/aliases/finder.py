"""The import hook that serves `table.MOVED`."""

import sys
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from hf_icd.aliases.table import MOVED

_PREFIX = "hf_icd."
_REPLACED: dict[tuple[str, str], list[Any]] = defaultdict(list)  # What setting an old name has overwritten.


def install() -> None:
    if not any(isinstance(finder, _Finder) for finder in sys.meta_path):
        sys.meta_path.insert(0, _Finder())


@cache
def _served() -> set[str]:
    """List the old modules, and their packages, of which they were attributes."""
    modules = {old.partition(":")[0] for old in MOVED}
    return modules | {module.rpartition(".")[0] for module in modules}


class _Finder(MetaPathFinder):
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if not name.startswith(_PREFIX) or name.removeprefix(_PREFIX) not in _served():
            return None
        spec = PathFinder.find_spec(name, path)
        if spec is None or spec.loader is None:
            return ModuleSpec(name, _GoneLoader())
        spec.loader = _LivingLoader(spec.loader)  # type: ignore[assignment]
        return spec


class _LivingLoader:
    """Loads a module that still exists as its own loader does, and lets it answer for the names that left it."""

    def __init__(self, loader: Loader) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        self._loader.exec_module(module)
        module.__class__ = _Forwarding


class _GoneLoader(Loader):
    def exec_module(self, module: ModuleType) -> None:
        module.__class__ = _Forwarding


class _Forwarding(ModuleType):
    """Reads and sets each name that left it where that name lives today."""

    def __getattr__(self, name: str) -> Any:
        return [each for each in dir(self) if each[0] != "_"] if name == "__all__" else _look_up(self.__name__, name)

    def __setattr__(self, name: str, value: Any) -> None:
        is_own = name in vars(self) or isinstance(value, ModuleType)  # An import gives a package its submodule.
        if not is_own and (home := _home(self.__name__, name)):
            _REPLACED[self.__name__, name].append(getattr(*home))
            setattr(*home, value)
        else:
            super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        """Test libraries undo a patch by deleting it, where the name is not the module's own."""
        if (earlier := _REPLACED.get((self.__name__, name))) and (home := _home(self.__name__, name)):
            setattr(*home, earlier.pop())
        else:
            super().__delattr__(name)

    def __dir__(self) -> list[str]:
        old = self.__name__.removeprefix(_PREFIX)
        renamed = [key.partition(":")[2] for key in MOVED if key.startswith(f"{old}:")]
        moved = [name for new in MOVED.get(old, "").split() for name in vars(_load(new)) if not name.startswith("__")]
        return sorted({*vars(self), *renamed, *moved})


def _look_up(module: str, name: str) -> Any:
    if home := _home(module, name):
        return getattr(*home)
    if f"{module}.{name}".removeprefix(_PREFIX) in _served():  # An old submodule, reached through its package.
        return import_module(f"{module}.{name}")
    raise AttributeError(f"module {module!r} has no attribute {name!r}")


def _home(module: str, name: str) -> tuple[ModuleType, str] | None:
    """Give today's module and name for an old one."""
    if name.startswith("__"):
        return None
    old = module.removeprefix(_PREFIX)
    if renamed := MOVED.get(f"{old}:{name}"):
        new, _, new_name = renamed.partition(":")
        return _load(new), new_name or name
    return next(((home, name) for home in map(_load, MOVED.get(old, "").split()) if name in vars(home)), None)


def _load(module: str) -> ModuleType:
    return import_module(_PREFIX + module)
