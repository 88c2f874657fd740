"""Values that follow from a count: coronary arteries and stents, the levels of a fusion, hours of ventilation."""

from itertools import islice

from hf_icd.runtime.guidelines.case import Case
from hf_icd.runtime.guidelines.procedures.finding import Procedure, Recoder
from hf_icd.runtime.text.clinical.statuses import HISTORICAL, PRESENT, STATUSES

_ARTERIES = ("artery_descending", "artery_circumflex", "artery_right", "artery_main", "artery_diagonal")
_MOST = 4  # The last value is "four or more".
_DRUG_ELUTING, _BARE = "4567", "DEFG"  # By the number of stents.
_STENTED_REACH = 60  # Characters.
_DAY, _FOUR_DAYS = 24, 96  # Hours.
_LUMBOSACRAL = 5  # The upper vertebra of that joint.


def count_stents(case: Case, procedures: list[Procedure], recode: Recoder) -> None:
    """The body part is the number of arteries that were treated (guideline B4.4)."""
    for procedure in [own for own in procedures if own.label[:3] == "027" and own.label[3] in "0123"]:
        arteries = _treated_arteries(case, procedure)
        stents = max((_number(case, signal.found.groups()) for signal in case.signals("stents")), default=0)
        if not stents and case.signals("another_stent"):
            stents = 2
        kinds = next((kinds for kinds in (_DRUG_ELUTING, _BARE) if procedure.label[5] in kinds), "")
        kinds = _BARE if kinds and case.signals("bare_stent") else kinds
        device = kinds[min(max(stents, arteries, 1), _MOST) - 1] if kinds else procedure.label[5]
        settled = [3] * bool(arteries) + [5] * bool(stents)
        recode(procedure, f"027{min(max(arteries, 1), _MOST) - 1}{procedure.label[4]}{device}Z", settled)


def count_grafts(case: Case, procedures: list[Procedure], recode: Recoder) -> None:
    """The internal mammary artery has a code of its own, and the other grafts share one (guideline B3.6c)."""
    grafts = max((_number(case, signal.found.groups()) for signal in case.signals("grafts")), default=0)
    bypasses = [own for own in procedures if own.label[:3] == "021" and own.label[3] in "0123"]
    mammary = next((own for own in bypasses if own.label[-1] in "89"), None)
    veins_named = [own for own in bypasses if own.label[-1] not in "89"]
    for vein in veins_named[:1]:
        if mammary is None and (said := case.signals("mammary")):
            mammary = Procedure("02100Z9", [said[0].place, *vein.places], mentions=vein.mentions)
            procedures.append(mammary)
        veins = min(max(grafts - bool(mammary), 1), _MOST)
        for same in veins_named:
            tissue = "A" if all(own.label[5] == "A" for own in veins_named) else "9"  # An artery's, or a vein's.
            recode(same, f"021{veins - 1 if grafts else vein.label[3]}0{tissue}W", [3, 5, 6] * bool(grafts))
    if mammary:
        recode(mammary, f"02100Z{mammary.label[-1]}", [3])


def count_levels(case: Case, procedures: list[Procedure], recode: Recoder) -> None:
    """One joint or several, and the lumbosacral joint apart (guideline B3.10a)."""
    for fusion in [own for own in procedures if own.label[:4] in ("0RG1", "0RG2", "0SG0", "0SG1", "0SG3")]:
        sentence, region, joints = fusion.places[0].statement.place, "c" if fusion.label[1] == "R" else "l", set[int]()
        near = case.book.pattern("levels").finditer(case.lower, sentence.start, sentence.end)
        anywhere = (signal.found for signal in case.signals("levels") if signal.found[1] == region)
        for found in [own for own in near if own[1] == region] or islice(anywhere, 1):
            _, upper, is_sacral, lower = found.groups()
            joints.update(range(int(upper), _LUMBOSACRAL + 1 if is_sacral else int(lower)))
        joints &= set(range(_LUMBOSACRAL + 1 + (region == "c")))
        if joints and fusion.label[1] == "R":
            recode(fusion, f"0RG{1 + (len(joints) > 1)}{fusion.label[4:]}", [3])
        elif joints:
            parts = ["01"[len(joints - {_LUMBOSACRAL}) > 1]] * (min(joints) < _LUMBOSACRAL)
            first, *others = parts + ["3"] * (_LUMBOSACRAL in joints)
            recode(fusion, f"0SG{first}{fusion.label[4:]}", [3])
            for part in others:
                procedures.append(Procedure(f"0SG{part}{fusion.label[4:]}", fusion.places, mentions=fusion.mentions))


def count_hours(case: Case, procedures: list[Procedure], recode: Recoder) -> None:
    """Ventilation is coded by how long it went on."""
    for ventilation in [own for own in procedures if own.label[:4] in ("5A19", "5A09") and own.label[4] in "345"]:
        is_invasive = ventilation.label[2] == "1"
        sentences = [place.statement.place for place in ventilation.places[:6]]
        sentences += [own.place.statement.place for own in case.signals("extubated", STATUSES)[:3] if is_invasive]
        pattern = case.book.pattern("duration")
        spans = (found for own in sentences for found in pattern.finditer(case.lower, own.start, own.end))
        if hours := max((_number(case, own.groups()[:1]) * (_DAY if own[2] else 1) for own in spans), default=0):
            duration = "3" if hours < _DAY else "4" if hours <= _FOUR_DAYS else "5"
            recode(ventilation, ventilation.label[:4] + duration + ventilation.label[5:], [4])


def _treated_arteries(case: Case, procedure: Procedure) -> int:
    """Count those that are named near a stent, or else in the sentence that names the operation."""
    named = [[own.place for own in case.signals(name, (PRESENT, HISTORICAL))] for name in _ARTERIES]
    in_name = sum(any(place.statement is procedure.places[0].statement for place in places) for places in named)
    return in_name or sum(
        any(case.says("stented", own, _STENTED_REACH, _STENTED_REACH) for own in places[:20]) for places in named
    )


def _number(case: Case, groups: tuple[str | None, ...]) -> int:
    """Give the first group that is a number, in digits or in one of the language's words."""
    written = next(filter(None, groups), "")
    words = case.book.reader.usage.words.get("numbers", "").split()
    counted = (number for number, own in enumerate(words, 1) if written in own.split("/"))
    return int(written) if written.isdecimal() else next(counted, 0)
