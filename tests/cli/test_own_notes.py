import csv
import json
import subprocess
import sys
from itertools import combinations

import pytest

FINDINGS = {"asthma": "J45.909", "pneumonia": "J18.9", "hypertension": "I10", "gout": "M10.9"}
TUMOURS = {"small cell carcinoma": "8041/3", "adenocarcinoma": "8140/3", "melanoma": "8720/3", "lipoma": "8850/0"}


def write_export(path, findings):
    pairs = list(combinations(findings, 2)) * 6
    with path.open("w", encoding="utf-16", newline="") as file:
        writer = csv.writer(file, delimiter=";")
        writer.writerows([["Discharges"], ["Admission", "MRN", "Report", "Codes"]])
        for number, pair in enumerate(pairs):
            for name in pair:
                writer.writerow([f"{number:03}", number // 2, f"Seen in bed {number} with {name}.", findings[name]])
    return path


@pytest.mark.parametrize(
    ("findings", "flags"),
    [(FINDINGS, ["--model", "caml"]), (TUMOURS, ["--code-system", "other"])],
    ids=["icd", "other"],
)
def test_from_an_export_to_codes_and_a_report(cli, tmp_path, findings, flags):
    data, model = write_export(tmp_path / "ward-seven.csv", findings), tmp_path / "model"
    assert cli("train", "--data", data, "--output", model, *flags).refused("row 4", "--encounter-column")

    columns = ("--encounter-column", "admission", "--patient-column", "mrn")
    trained = cli("train", "--data", data, "--output", model, *columns, *flags)
    assert trained.status == 0, trained.err
    assert "Admissions: 32 to train on, 4 held out" in trained.err
    assert not any("ward-seven" in (model / name).read_text() for name in ("README.md", "config.json"))

    name, label = next(iter(findings.items()))
    predicted = cli("predict", "--model", model, "--text", f"Seen with {name}.", "--format", "jsonl", "--top-k", 1)
    assert json.loads(predicted.out)["codes"][0]["label"] == label

    measured = cli("evaluate", "--model", model, "--data", data, *columns, "--json", "--report", tmp_path / "r.html")
    assert (json.loads(measured.out)["documents"], json.loads(measured.out)["map"]) == (36, pytest.approx(1, abs=0.1))
    report = (tmp_path / "r.html").read_text()
    assert "5 to 19" in report
    assert "Seen in bed" not in report


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--code-system", "icd9"], "icd10cm"),
        (["--code-system", "other", "--task", "all"], "disagree"),
        (["--text-column", "body"], "among Admission, MRN, Report, Codes"),
        (["--labels", "absent.tsv"], "--labels"),
        (["--train-splits", "train,validation"], "--train-splits"),
        (["--language", "English"], "ISO 639"),
    ],
)
def test_bad_flags(cli, tmp_path, flags, words):
    (tmp_path / "a.csv").write_text("Admission,MRN,Report,Codes\n1,1,Cough,R05\n2,2,Gout,M10.9\n")
    assert cli("train", "--data", tmp_path / "a.csv", "--output", tmp_path / "model", *flags).refused(words)


def test_a_binary_file_is_refused_before_torch_is_imported(tmp_path):
    (tmp_path / "a.txt").write_bytes(bytes(range(256)))
    program = """import sys, hf_icd_launcher
from hf_icd.cli.main import main
for command in ("predict a.txt", "evaluate --data a.txt", "train --data a.txt --output m"):
    print(main(command.split()))
print("torch" in sys.modules)"""
    finished = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert finished.stdout.split() == ["2", "2", "2", "False"]
    assert finished.stderr.count("binary file") == 3
