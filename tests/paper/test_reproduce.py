from hf_icd.paper import reproduce
from hf_icd.paper.tables import TaskRuns


def test_a_stopped_rerun_goes_on_and_prints_the_tables(cli, tmp_path, monkeypatch):
    fit, fitted = reproduce.fit, []

    def stop_once(corpus, options, output, epochs):
        fitted.append(output.name)
        if len(fitted) == 3:
            raise KeyboardInterrupt
        fit(corpus, options, output, epochs)

    monkeypatch.setattr(reproduce, "fit", stop_once)
    command = ("reproduce", "--output", tmp_path, "--epochs", 1)
    assert cli(*command).status == 130
    report = cli(*command).out
    assert len(fitted) == len(set(fitted)) + 1 == 11
    assert report == (tmp_path / "tables.md").read_text()
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in report.splitlines() if "|" in line]
    _, diagnosis, procedure = next(row for row in rows if len(row) == 3 and row[0] == "CAML + H1")
    assert diagnosis.endswith("(0.075)") and procedure.endswith("(0.060)")
    assert all(
        (tmp_path / name).read_bytes().startswith(b"\x89PNG") for name in ("results.png", "code-frequencies.png")
    )


def test_a_gain_needs_an_interval_without_zero():
    right, wrong = ["A", "B"], ["B", "A"]
    rankings = {"good": [right] * 8, "bad": [wrong] * 8, "lucky": [right] + [wrong] * 7}
    runs = TaskRuns("diagnosis", [["A"]] * 8, rankings, [], 0.5, 0.5)
    assert runs.gain("good", "bad", 5) == "+0.500 [+0.500, +0.500] gain"
    assert runs.gain("bad", "good", 1) == "-1.000 [-1.000, -1.000] loss"
    assert runs.gain("lucky", "bad", 5).endswith("no clear change")
