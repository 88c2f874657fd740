"""Statuses that notes state in many wordings: smoking, a vaccine that was given (I.C.21)."""

from hf_icd.runtime.guidelines.case import Case
from hf_icd.runtime.text.clinical.statuses import HISTORICAL, PRESENT

_PREFIX = "code_"  # Of a signal that stands for the code in the rest of its name.


def propose_stated(case: Case) -> None:
    for name in filter(case.scan.names.__contains__, case.book.reader.usage.signals):
        if name.startswith(_PREFIX) and (signals := case.signals(name, (PRESENT, HISTORICAL))):
            reason = "The note states this status, habit or care (guideline I.C.21.c)."
            case.propose(name.removeprefix(_PREFIX), [signal.place for signal in signals], "stated", reason)
    for quitted in case.within("Z87.891"):
        for smoking in case.within("F17 Z72.0"):
            if smoking.statements & quitted.statements and not smoking.is_assessed and not quitted.is_dropped:
                smoking.drop("The patient no longer smokes (guideline I.C.21.c.4).")
