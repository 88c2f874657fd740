"""Plant one error at a time in correctly coded notes, and measure what `hf-icd audit` finds.

    python benchmarks/audit_errors.py coded_notes/sealed/en-*.jsonl

A note is a JSON line with `text`, `setting` and `codes`. Each gets one copy for every kind of error that can be planted
in it, and a planted error is found if the audit reports that kind for that code. Only totals are printed, so sealed
notes stay unread.
"""

import argparse
import json
import random
import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import hf_icd
from hf_icd.runtime.guidelines.book import Book, unpack_book
from hf_icd.runtime.terminology.references import any_names, lineage
from hf_icd.runtime.terminology.systems import ICD10CM

YEAR = 2026  # Of the notes' codes.
KINDS = ("missed", "unsupported", "less_specific", "invalid", "conflict")
# The patient is told by patterns of this file, so that the audit's own reading of the note is measured too.
_AGE = re.compile(r"\b(\d{2}) ?(?:-?y(?:ea)?rs?[- ]old|y/?o\b|[MF]\b)")
_WOMAN, _MAN = re.compile(r"\b(?:woman|female|she)\b|\d ?F\b", re.I), re.compile(r"\b(?:man|male|he)\b|\d ?M\b", re.I)
_VAGUE = re.compile(r"unspecified|without complication|uncomplicated", re.IGNORECASE)
Note = dict[str, Any]


class Planted(NamedTuple):
    """The note's codes lose `taken` and gain `put`. A finding on any of `marks` counts."""

    kind: str
    name: str
    taken: str | None
    put: str | None
    marks: tuple[str, ...] = ()


class Planter:
    """Wrong codes are drawn as often as they are reported, so that they are ones that a coder might write."""

    def __init__(self, book: Book, notes: Sequence[Note], seed: int) -> None:
        self.book, self.tabular, self.random = book, book.tabular(YEAR), random.Random(seed)
        self.pool = [code for note in notes for code in note["codes"]]
        self.final = [label for label in self.tabular.catalog.descriptions[ICD10CM] if self.tabular.is_final(label)]
        self.common = sorted(self.final, key=self.tabular.frequency, reverse=True)[:5000]
        self.newer = [label for label in book.changes[str(YEAR + 1)] if not self.tabular.has(label)]

    def errors(self, note: Note) -> Iterator[Planted]:
        codes = self.random.sample(note["codes"], len(note["codes"]))
        yield Planted("missed", "a code is removed", codes[0], None)
        categories = {code[:3] for code in codes}
        foreign = [code for code in self.pool if code[:3] not in categories]
        yield Planted("unsupported", "another note's code is added", None, self.random.choice(foreign))
        swaps = {
            ("unsupported", "a code is swapped for a specific sibling"): self._siblings,
            ("less_specific", "a code is swapped for its unspecified one"): self._vaguer,
            ("invalid", "a code is cut short"): lambda code: lineage(code)[1:2],
            ("invalid", f"a code is swapped for one that starts in FY{YEAR + 1}"): self._newer,
        }
        for (kind, name), choices in swaps.items():
            for code in codes:
                if wrong := self._draw(choices(code), codes):
                    yield Planted(kind, name, code, wrong)
                    break
        for code in codes:
            if wrong := self._draw(self._excluded(code), codes):
                yield Planted("conflict", "a code under another's Excludes1 note is added", None, wrong, (code,))
                break
        for name, choices_of in (("age", self._for_children), ("sex", self._for_other_sex)):
            if wrong := self._draw(choices_of(note["text"]), codes):
                yield Planted("conflict", f"a code for another {name} is added", None, wrong)

    def _draw(self, choices: Sequence[str], codes: Sequence[str]) -> str | None:
        choices = [choice for choice in choices if choice not in codes]
        weights = [1 + self.tabular.frequency(choice) for choice in choices]
        return self.random.choices(choices, weights)[0] if choices else None

    def _below(self, heading: str, code: str) -> list[str]:
        """List the other final codes under a heading that have a code's 7th character."""
        below = self.tabular.catalog.descendants(heading, ICD10CM)
        return [other for other in below if other != code and other[7:] == code[7:] and self.tabular.is_final(other)]

    def _vagueness(self, code: str) -> int:
        return len(_VAGUE.findall(self.tabular.describe(code)))

    def _siblings(self, code: str) -> list[str]:
        heading = code[:7].rstrip("X")[:-1].rstrip(".") if len(code) > len("I10") else code
        return [other for other in self._below(heading, code) if not self._vagueness(other)]

    def _vaguer(self, code: str) -> list[str]:
        """Take the unspecified code under the nearest heading that has one directly below it."""
        for heading in () if self._vagueness(code) else lineage(code)[1:]:
            start = len(heading) + (len(heading) == len("I10"))
            below = self._below(heading, code)
            if vaguer := [own for own in below if self._vagueness(own) and re.fullmatch("[09X]+", own[start:7])]:
                return vaguer
        return []

    def _newer(self, code: str) -> list[str]:
        return [other for other in self.newer if other[:3] == code[:3] and self.book.tabular(YEAR + 1).is_final(other)]

    def _excluded(self, code: str) -> list[str]:
        notes = [(holder, own) for holder in lineage(code) if (own := self.tabular.catalog.excludes.get(holder))]
        return [
            other for holder, own in notes for other in self.common if any_names(own, other) and other[:3] != holder[:3]
        ]

    def _for_children(self, text: str) -> list[str]:
        age = _AGE.search(text)
        limits = ((code, self.book.ages.get(own)) for code in self.common for own in lineage(code))
        return [code for code, ages in limits if ages and ages[1] < 18] if age and int(age[1]) >= 18 else []

    def _for_other_sex(self, text: str) -> list[str]:
        is_woman, is_man = bool(_WOMAN.search(text)), bool(_MAN.search(text))
        other = None if is_woman == is_man else "M" if is_woman else "F"
        return [code for code in self.common if other and other in map(self.book.sexes.get, lineage(code))]


def audited(rows: Sequence[Note], threshold: float | None) -> list[list[dict[str, Any]]]:
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "findings.jsonl"
        hf_icd.audit(rows, setting_column="setting", edition=YEAR, threshold=threshold, output=output)
        return [json.loads(line)["findings"] for line in output.read_text(encoding="utf-8").splitlines()]


def report(notes: Sequence[Note], planted: Sequence[Planted], findings: Sequence[list[dict[str, Any]]]) -> None:
    """`findings` are those of the correct notes, and then of each planted error."""
    correct, totals = findings[: len(notes)], defaultdict[tuple[str, str], list[tuple[bool, bool]]](list)
    for error, found in zip(planted, findings[len(notes) :], strict=True):
        kinds = {own["kind"] for own in found if own["code"] in (error.put or error.taken, *error.marks)}
        totals[error.kind, error.name].append((error.kind in kinds, bool(kinds)))
    print("| Kind | Planted error | Notes | Found as that kind | Found as any kind |\n|---|---|---|---|---|")
    for (kind, name), hits in sorted(totals.items(), key=lambda item: (KINDS.index(item[0][0]), item[0][1])):
        exact, loose = (sum(column) / len(hits) for column in zip(*hits, strict=True))
        print(f"| `{kind}` | {name[0].upper()}{name[1:]} | {len(hits)} | {exact:.2f} | {loose:.2f} |")
    false = Counter(own["kind"] for found in correct for own in found)
    print(f"\n{len(notes)} correct notes, with {sum(len(note['codes']) for note in notes) / len(notes):.1f} codes each")
    print(f"False findings for a note: {false.total() / len(notes):.2f}")
    print(", ".join(f"{kind} {false[kind] / len(notes):.3f}" for kind in KINDS))
    print(f"Notes with none: {sum(not found for found in correct) / len(notes):.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--threshold", type=float)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    notes = [json.loads(line) for file in sorted(arguments.files) for line in file.read_bytes().splitlines()]
    planter = Planter(unpack_book(hf_icd.load_coder().model.guidelines), notes, arguments.seed)
    pairs = [(note, error) for note in notes for error in planter.errors(note)]
    copies = [
        note | {"codes": [code for code in [*note["codes"], error.put] if code and code != error.taken]}
        for note, error in pairs
    ]
    rows = [note | {"id": number} for number, note in enumerate([*notes, *copies])]
    report(notes, [error for _, error in pairs], audited(rows, arguments.threshold))


if __name__ == "__main__":
    main()
