import json
import multiprocessing
import os
import signal
import subprocess
import sys

import pytest

import hf_icd
from hf_icd.bulk import chunks, writers
from hf_icd.bulk.job import Job
from hf_icd.data.notes.note import BadRecord
from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.core.loading import load_model

WORDS = ["asma", "fiebre", "diabetes", "neumonía"]
ROWS = [{"id": f"{n:03}", "text": "Ingresa. " * (n % 7) + f"Consta {WORDS[n % 4]}."} for n in range(200)]
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs fork and the loopback interface lo")


@pytest.fixture(scope="module")
def model(trained):
    return load_model(trained("caml"))


@pytest.fixture
def notes(tmp_path):
    lines = [json.dumps(row) for row in ROWS]
    lines[3], lines[150] = '{"id": "003", "text": 5}', '{"id": "150", "text": "Quirke'
    (tmp_path / "notes.jsonl").write_text("\n".join(lines))
    return tmp_path / "notes.jsonl"


def run(notes, model, name="out", **options):
    summary = hf_icd.predict(notes, model=model, output=notes.parent / name, **{"format": "jsonl"} | options)
    return summary.coded, [bad.id for bad in summary.failed], (notes.parent / name).read_bytes()


def interrupt(notes, model, monkeypatch):
    def stop_at_second(job, chunk, code=Job.__call__):
        if chunk.records[0].id != "000":
            raise KeyboardInterrupt
        return code(job, chunk)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Job, "__call__", stop_at_second)
        run(notes, model)


def test_bad_records_are_named_and_the_rest_are_coded_in_order(cli, notes, trained):
    outcome = cli("predict", notes, "--model", trained("caml"), "--format", "jsonl")
    assert outcome.status == 3
    assert [json.loads(line)["id"] for line in outcome.out.splitlines()] == [
        f"{n:03}" for n in range(200) if n not in (3, 150)
    ]
    assert all(words in outcome.err for words in ("line 4 (id '003')", "line 151 (id '150')", "198. Not coded: 2."))
    assert "Quirke" not in outcome.err


def test_a_note_that_breaks_the_model_takes_no_other_with_it(model, monkeypatch, capsys):
    encode = model.processor.encode
    monkeypatch.setattr(model.processor, "encode", lambda text: {}[text] if "asma" in text else encode(text))
    summary = hf_icd.predict(ROWS[:4], model=model)
    assert (summary.coded, [bad.id for bad in summary.failed]) == (3, ["000"])
    assert "asma" not in str(summary.failed[0])


def test_results_are_written_before_the_input_ends(model, capsys):
    written = []

    def rows():
        yield from ROWS
        written.append(len(capsys.readouterr().out.splitlines()))

    hf_icd.predict(rows(), model=model, format="jsonl")
    assert written[0] >= len(ROWS) - chunks.RECORDS


@on_linux
@pytest.mark.parametrize("format", ["jsonl", "csv", "fhir", "html"])
def test_resuming_after_a_kill_gives_the_same_file(notes, model, monkeypatch, format):
    def be_killed():
        def add(writer, coded, add=writers.Writer.add):
            if writer.progress.chunks == 2:
                with (notes.parent / "out.partial").open("a") as file:
                    file.write("half a res" * 9000)
                os.kill(os.getpid(), signal.SIGKILL)
            add(writer, coded)

        writers.Writer.add = add
        run(notes, model, format=format, workers=2)

    (notes.parent / "out").write_text("earlier")
    process = multiprocessing.get_context("fork").Process(target=be_killed)
    process.start()
    process.join()
    assert (process.exitcode, (notes.parent / "out").read_text()) == (-signal.SIGKILL, "earlier")

    expected, starts, code = run(notes, model, "whole", format=format), [], Job.__call__
    monkeypatch.setattr(Job, "__call__", lambda job, chunk: starts.append(chunk.records[0].id) or code(job, chunk))
    assert run(notes, model, format=format, resume=True) == expected
    assert starts == ["128", "192"]
    assert sorted(path.name for path in notes.parent.iterdir()) == ["notes.jsonl", "out", "whole"]


def test_resume_refuses_another_job_and_keeps_the_unfinished_one(notes, model, monkeypatch):
    interrupt(notes, model, monkeypatch)
    with pytest.raises(IcdError, match="another model, format or options"):
        run(notes, model, resume=True, top_k=1)
    original = notes.read_text()
    notes.write_text(original.replace("asma", "tos", 1))
    with pytest.raises(IcdError, match="have changed"):
        run(notes, model, resume=True)
    notes.write_text(original)
    assert run(notes, model, resume=True)[:2] == (198, ["003", "150"])


def test_resume_refuses_a_newer_record(notes, model, monkeypatch):
    interrupt(notes, model, monkeypatch)
    (notes.parent / "out.progress").write_text('{"format_version": 3}')
    with pytest.raises(IcdError, match="newer hf_icd"):
        run(notes, model, resume=True)


def test_a_run_of_the_first_release_resumes_with_its_bad_records(notes, model, monkeypatch):
    interrupt(notes, model, monkeypatch)
    record, journal = notes.parent / "out.progress", notes.parent / "out.progress.failed"
    stored = json.loads(record.read_text()) | {"format_version": 1, "failed": [json.loads(journal.read_text())]}
    del stored["failed_size"]
    record.write_text(json.dumps(stored))
    journal.unlink()
    assert run(notes, model, resume=True) == run(notes, model, "whole")


def test_each_bad_record_is_written_down_once(tmp_path):
    sizes = set()
    with writers.open_writer(tmp_path / "out", "jsonl", "", False) as writer:
        for number in range(1, 6):
            writer.add(chunks.Coded([BadRecord("7", "row 7", "Bad.")] * 64, "digest"))
            assert len((tmp_path / "out.progress.failed").read_text().splitlines()) == 64 * number
            sizes.add((tmp_path / "out.progress").stat().st_size)
    assert max(sizes) < 200
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_results_on_a_terminal_hold_no_escape_code(capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    with writers.open_writer(None, "codiesp", "", False) as writer:
        writer.add(chunks.Coded(["a\x1b[2J\ti10\n"], "digest"))
    assert capsys.readouterr().out == "a\\x1b[2J\ti10\n"


def test_two_runs_never_share_an_output(notes, model):
    with writers.open_writer(notes.parent / "out", "jsonl", "", False), pytest.raises(IcdError, match="Another run"):
        run(notes, model)


def test_the_input_is_never_overwritten(notes, model):
    with pytest.raises(IcdError, match="also an input"):
        run(notes, model, notes.name)


@on_linux
def test_torchrun_gives_a_single_process_s_result(notes, model, trained):
    launch = ["-m", "torch.distributed.run", "--nproc_per_node=2", "--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0"]
    command = ["-m", "hf_icd", "predict", notes, "--model", trained("caml"), "--format", "fhir", "--output", "ranks"]
    finished = subprocess.run(
        [sys.executable, *launch, "--local-addr=127.0.0.1", *command],
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"},
        cwd=notes.parent,
        capture_output=True,
        text=True,
    )
    assert finished.returncode != 0
    assert finished.stderr.count("(id '150')") == 1, finished.stderr
    assert (notes.parent / "ranks").read_bytes() == run(notes, model, format="fhir")[2]


def test_evidence_in_an_admission_names_its_note(model, capsys):
    rows = [row | {"stay": stay} for row, stay in zip(ROWS, "ABAC", strict=False)] + [{"id": "x", "stay": "C"}]
    summary = hf_icd.predict(rows, model=model, format="jsonl", encounter_column="stay", top_k=2)
    first, second = map(json.loads, capsys.readouterr().out.splitlines())
    assert (first["id"], second["id"]) == ("A", "B")
    assert {code["label"]: code["evidence"][0] for code in first["codes"]} == {
        "J45.909": {"start": 7, "end": 11, "text": "asma", "note": "000"},
        "E11.9": {"start": 25, "end": 33, "text": "diabetes", "note": "002"},
    }
    assert "(id 'x')" in str(summary.failed[0]) and "Admission 'C' is left out" in str(summary.failed[0])
