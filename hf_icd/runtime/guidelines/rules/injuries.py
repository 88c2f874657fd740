"""Injuries and their external causes (I.C.19, I.C.20)."""

from hf_icd.runtime.guidelines.case import Case
from hf_icd.runtime.terminology.tabular import FULL_LENGTH

_INJURIES, _CAUSES = "S T07-T34 T66-T75", "V-X Y00-Y38"
_FRACTURES = ["S12-S92 ??2*", "M84.4", "M48.5"]
_NOT_TRAUMATIC = {"osteoporotic": "M80.0", "pathological": "M84.4", "stress_fracture": "M84.3"}  # By signal.
_NEAR = 40  # Characters.
_LONE_STATEMENT = 3  # Sentences. So short a text may name a cause alone.


def settle_fractures(case: Case) -> None:
    """A fracture that disease or strain caused is no injury (I.C.13.c, I.C.19.c.1)."""
    reason = "A stress or pathological fracture is not coded as an injury (guideline I.C.13.c)."
    for fracture in [problem for problem in case.within(_FRACTURES) if not problem.is_dropped]:
        for name, label in _NOT_TRAUMATIC.items():
            if (
                any(case.says(name, place, _NEAR, _NEAR) for place in fracture.places[:3])
                and fracture.origin != "title"
            ):
                if final := case.final(label, fracture.said | case.tabular.stems(fracture.label)):
                    case.replace(fracture, final, "fracture", reason)
                break


def apply_injuries(case: Case) -> None:
    injuries = case.believed(_INJURIES)
    if injuries and not any(injury.origin == "title" for injury in injuries):
        _settle_encounter(case)
    if len(injuries) > 1:
        for vague in case.believed("T14 T07"):
            vague.drop("The note gives the injury's site, so that is coded (guideline I.C.19.b).")
    causes = [cause for cause in case.within(_CAUSES) if not cause.is_dropped]
    if not injuries and len(case.reading.statements) > _LONE_STATEMENT:
        for cause in causes:
            cause.marks.add("no_injury")
    elif injuries and causes:
        best = max(causes, key=lambda cause: cause.belief + 0.3 * (not cause.label.startswith(("W19", "X58", "V89"))))
        best.marks.add("best_cause")
        best.belief = max(best.belief, min(max(injury.belief for injury in injuries), 0.5))
        for cause in causes:
            if cause is not best and cause.label[0] == best.label[0]:
                cause.drop(f"The note tells how it happened, so {best.label} is coded (guideline I.C.20.a.5).")


def _settle_encounter(case: Case) -> None:
    """Once active treatment is over, the injury and its cause are both at a subsequent encounter."""
    healing = case.book.stems("fact_healing")
    is_later = any(len(own.label) == FULL_LENGTH and own.label[-1] == "D" for own in case.believed(_INJURIES))
    if is_later or (case.signals("healing") and not case.signals("active_treatment")):
        reason = "An injury that is healing after its treatment is at a subsequent encounter (guideline I.C.19.a)."
        for problem in case.within(f"{_INJURIES} {_CAUSES} M80 M84"):
            is_initial = len(problem.label) == FULL_LENGTH and problem.label[-1] == "A" and not problem.is_dropped
            if (
                is_initial
                and not any(case.says("fresh", place) for place in problem.places[:3])
                and (label := case.final(problem.label[:-1], healing))
            ):
                case.replace(problem, label, "encounter", reason)
