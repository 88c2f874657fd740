"""What a stroke left behind is coded as its sequela, in place of the deficit and of the history (I.C.9.d)."""

from hf_icd.runtime.core.interface import INPATIENT
from hf_icd.runtime.guidelines.case import Case
from hf_icd.runtime.guidelines.sides import Sides

_STROKE, _PAST_STROKE, _SEQUELAE = "I60-I63", "Z86.73", "I69"
_AFTER = {"I60": "I69.0", "I61": "I69.1", "I62": "I69.2", "I63": "I69.3"}
_NEAR = 20  # Characters.
_REASON = "A deficit that an earlier stroke left is coded as its sequela (guideline I.C.9.d.1)."


def apply_sequelae(case: Case) -> None:
    acute = case.believed(_STROKE)
    past = [problem for problem in case.within(f"{_PAST_STROKE} {_SEQUELAE}") if not problem.is_dropped]
    if acute and case.setting == INPATIENT and not case.signals("stroke_rehabilitation"):
        past = [problem for problem in past if any(case.says("residual", place) for place in problem.places[:5])]
        acute = []
    elif not case.signals("residual", ("present", "historical")):
        acute = []
    acute = [stroke for stroke in acute if not any(case.says("fresh", place, _NEAR, 0) for place in stroke.places[:3])]
    strokes = acute + past
    if not strokes:
        return
    kinds = (_AFTER.get(own.label[:3]) for stroke in strokes for own in (stroke, *stroke.sources))
    subcategory = next(filter(None, kinds), next((own.label[:5] for own in case.believed(_SEQUELAE)), _AFTER["I63"]))
    sentences = set().union(*(stroke.statements for stroke in strokes))
    for codes, ending in case.book.tables["deficits"].items():
        for deficit in case.within(codes):
            is_linked = deficit.statements & sentences or any(case.says("residual", own) for own in deficit.places[:5])
            if not deficit.is_dropped and is_linked and (deficit.is_believed or deficit.statements & sentences):
                deficit.belief = max(deficit.belief, *(stroke.belief for stroke in strokes))
                if label := case.final(subcategory + ending, deficit.said | Sides(case).dominance(deficit.said)):
                    case.derive(label, [deficit], "sequela", _REASON)
                    if not case.tabular.says_code_also(label, deficit.label):
                        deficit.drop(_REASON)
    if sequelae := case.believed(_SEQUELAE):
        for stroke in strokes:
            if stroke not in sequelae or (stroke.label[5:] == "0" and len(sequelae) > 1):
                stroke.drop(_REASON)
