"""A model's remote code. `transformers` follows only imports of sibling files, so saving flattens the modules.

`models/conv/modeling.py` becomes `models_conv_modeling.py`, and its imports are rewritten to match. This file travels
too, and then copies its siblings as they are.
"""

import re
from pathlib import Path

from transformers.dynamic_module_utils import custom_object_save

_IS_FLAT = not __name__.endswith(".hub.bundle")
_PACKAGE = __name__.rsplit(".", 1 if _IS_FLAT else 2)[0]
_ROOT = Path(__file__).parents[0 if _IS_FLAT else 1]
_IMPORT = re.compile(r"^( *from )(?:hf_icd\.runtime)?\.([\w.]+)(?= import )", re.MULTILINE)


def write_code(model: object, folder: Path) -> str:
    """Write the module of a model's class and all that it imports, and give that module's name in `folder`."""
    module = type(model).__module__
    if not module.startswith(f"{_PACKAGE}."):  # A user's subclass, whose own imports name the installed package.
        custom_object_save(model, folder)
        return module.rpartition(".")[2]
    entry = module.removeprefix(f"{_PACKAGE}.")
    for name, source in flattened(entry).items():
        (folder / f"{name}.py").write_bytes(source.encode())
    return _flat(entry)


def flattened(entry: str) -> dict[str, str]:
    """Give flat name → source, for a module such as `models.conv.modeling` and all that it imports."""
    sources: dict[str, str] = {}
    waiting = [entry]
    while waiting:
        if _flat(module := waiting.pop()) not in sources:
            source = (_ROOT / f"{module.replace('.', '/')}.py").read_text(encoding="utf-8")
            sources[_flat(module)] = _IMPORT.sub(lambda found: f"{found[1]}.{_flat(found[2])}", source)
            waiting += [imported for _, imported in _IMPORT.findall(source)]
    return sources


def _flat(module: str) -> str:
    return module.replace(".", "_")
