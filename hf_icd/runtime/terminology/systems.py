"""The code systems by name. A new one is a `CodeSystem` and one entry here."""

from collections.abc import Collection
from itertools import chain

from hf_icd.runtime.terminology.code_system import DIAGNOSIS, PROCEDURE, CodeSystem
from hf_icd.runtime.terminology.icd10cm import Icd10Cm
from hf_icd.runtime.terminology.icd10pcs import Icd10Pcs

SYSTEMS = {system.name: system for system in (Icd10Cm(), Icd10Pcs(), CodeSystem())}
# For the code that reads one system's own files and spellings. All else asks the system.
ICD10CM, ICD10PCS, OTHER = Icd10Cm.name, Icd10Pcs.name, CodeSystem.name
# The systems that `--task` stands for.
TASK_SYSTEMS = {DIAGNOSIS: (ICD10CM,), PROCEDURE: (ICD10PCS,), "all": (ICD10CM, ICD10PCS)}


def system_of(label: str, names: Collection[str]) -> CodeSystem:
    """Give the first of a model's systems, in the order of `SYSTEMS`, whose labels look like this one.

    A hand-made config may have a label that is no code at all. It goes to the first system that would spell it so.
    """
    in_play = [system for name, system in SYSTEMS.items() if name in names]
    if len(in_play) == 1:
        return in_play[0]
    fitting = (system for system in in_play if system.labels.fullmatch(label))
    spelling = (system for system in in_play if system.spell(label) == label.upper())
    return next(chain(fitting, spelling), in_play[0])


def has_free_labels(names: Collection[str]) -> bool:
    """Tell whether labels may be any text, so that no rule of a code book applies to them."""
    return any(SYSTEMS[name].task is None for name in names)
