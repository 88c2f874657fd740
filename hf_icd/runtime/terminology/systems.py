"""The code systems by name. A new one is a `CodeSystem` and one entry here."""

from collections.abc import Collection, Iterable
from itertools import chain

from hf_icd.runtime.terminology.code_system import DIAGNOSIS, PROCEDURE, CodeSystem
from hf_icd.runtime.terminology.icd9cm import Icd9Cm, Icd9Procedures
from hf_icd.runtime.terminology.icd10 import Icd10
from hf_icd.runtime.terminology.icd10cm import Icd10Cm
from hf_icd.runtime.terminology.icd10pcs import Icd10Pcs

SYSTEMS = {system.name: system for system in (Icd10Cm(), Icd10Pcs(), Icd10(), Icd9Cm(), Icd9Procedures(), CodeSystem())}
# For the code that reads one system's own files and spellings. All else asks the system.
ICD10CM, ICD10PCS, OTHER = Icd10Cm.name, Icd10Pcs.name, CodeSystem.name
ICD10, ICD9CM, ICD9PROC = Icd10.name, Icd9Cm.name, Icd9Procedures.name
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


def code_set_of(names: Iterable[str]) -> str:
    """Name the code book that a model's systems belong to. ICD-10-CM and -PCS are one."""
    return next((SYSTEMS[name].code_set for name in names), ICD10CM)


def systems_in(code_set: str, task: str) -> tuple[str, ...]:
    """Give a code book's systems for a `--task`."""
    return tuple(name for name, own in SYSTEMS.items() if own.code_set == code_set and task in ("all", own.task))


def has_free_labels(names: Collection[str]) -> bool:
    """Tell whether labels may be any text, so that no rule of a code book applies to them."""
    return any(SYSTEMS[name].task is None for name in names)
