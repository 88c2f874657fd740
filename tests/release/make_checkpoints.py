"""Record how this version reads the fixture: `python -m tests.release.make_checkpoints`.

It writes the checkpoints of today's format version that are missing, with their answers, and a zip of their remote
code. Those that exist were released, and are left alone.
"""

import csv
import json
import shutil
import tempfile
import zipfile
from pathlib import Path
from unittest import mock

import hf_icd
from hf_icd.data.catalogs.shipped import with_builtin_names
from hf_icd.training import recipe_evidence
from tests.release import fixture, recording
from tests.release.small_book import claim_notes, small_book

# name → the model's language, the fixture's, and more arguments of `hf_icd.train`
EVIDENCE_CODERS = {
    "english": ("en", "en", {"task": "all"}),
    "spanish": ("es", "es", {"task": "all"}),
    "french": ("fr", "en", {"code_system": "other"}),
}
EVERY_CODE = {"threshold": 0.0}
# Overrides of the config, and options of the call, for the notes that `_SOME` picks.
VARIATIONS = [
    ({}, {}),
    ({}, {"top_k": 3, "threshold": 0.01}),
    *(({}, {"top_k": 4, "heuristic": f"H{number}"}) for number in (1, 4)),
    ({"negation": "learned"}, EVERY_CODE),
    ({"longest_match": True}, EVERY_CODE),
]
_SOME = slice(None, None, 3)


def train(work, name):
    language, written_in, arguments = EVIDENCE_CODERS[name]
    catalog = work / "codes.csv"
    with catalog.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("code", "description"), *fixture.catalog_rows(written_in)])
    notes = fixture.records(written_in, 20 if name == "french" else 60)
    # From nothing, so that every feature has a weight. The shipped ranker has none for the counts.
    book = small_book(language, [label for label, _ in fixture.catalog_rows(written_in)])
    with (
        mock.patch.object(recipe_evidence, "_FEW_NOTES", 0),
        mock.patch.object(recipe_evidence, "with_builtin_names", lambda *given: with_builtin_names(*given[:2])),
        mock.patch.object(recipe_evidence, "packed_guidelines", lambda _: book),
        mock.patch.object(recipe_evidence, "improve_on_builtin"),  # The ranker's scores are to be pinned.
    ):
        hf_icd.train(notes, work / name, language=language, catalog=catalog, epochs=6, **arguments)


def record(folder, language):
    notes = fixture.NOTES[language]
    plan = [({}, EVERY_CODE, notes), *((config, options, notes[_SOME]) for config, options in VARIATIONS)]
    if language != "fr":
        plan.append(({}, EVERY_CODE | {"setting": "inpatient", "edition": 2026}, notes[_SOME]))
    if language != "fr":
        claims = ((setting, [text]) for text, setting in claim_notes(language))
        plan += [
            ({"guideline_share": 1.0}, EVERY_CODE | {"setting": own, "edition": 2026}, texts) for own, texts in claims
        ]
    with (folder / recording.ANSWERS).open("w", encoding="utf-8") as file:
        for config, options, texts in plan:
            coder = recording.load(folder, config)
            for text in texts:
                call = {"text": text, "config": config, "options": options}
                call["codes"] = recording.answer(coder, text, options)
                print(json.dumps(call, ensure_ascii=False, separators=(",", ":")), file=file)


def main():
    version = hf_icd.EvidenceConfig().format_version
    code = recording.FOLDER / f"remote-code-{version}.zip"
    if code.exists():
        print(f"The checkpoints of format {version} exist, and were left alone.")
        return
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        for kind, (language, *_) in EVIDENCE_CODERS.items():
            train(work, kind)
            record(work / kind, language)
            ignore = shutil.ignore_patterns("*.py", "README.md", "requirements.txt")
            shutil.copytree(work / kind, recording.FOLDER / f"{kind}-{version}", ignore=ignore)
        # An ensemble's code holds that of every kind.
        hf_icd.ensemble([work / "english"] * 2, work / "blend", fixture.records("en", 4))
        with zipfile.ZipFile(code, "w", zipfile.ZIP_DEFLATED) as archive:
            for path in sorted((work / "blend").glob("*.py")):
                archive.write(path, path.name)


if __name__ == "__main__":
    main()
