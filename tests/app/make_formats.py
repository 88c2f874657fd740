"""`python -m tests.app.make_formats` pins today's reviews folder and download. Run it once for each new version."""

from pathlib import Path

from hf_icd.app.review import FORMAT_VERSION
from tests.app.support import NOTE, TEAM, members, running

FORMATS = Path(__file__).parent / "formats"
BATCH = (
    f'id,text,codes\nsettled,"Seen today 🙂\r\n{NOTE}",I10;E11.9\ndisputed,Has a fever.,\n'
    "undecided,Has a fever and a cough.,\nfree,Has hypertension.,I15.0\n"
)


def main():
    folder = FORMATS / f"v{FORMAT_VERSION}"
    folder.mkdir()
    with running(folder=folder / "reviews", team=TEAM) as url:
        lead, ana, ben = members(url)
        lead.upload("batch.csv", BATCH.encode())
        ben.open(ana.take()["number"], second=True)
        ana.do("replace", "E11.9", parent="E11")
        ana.do("accept", "J45.909", spans=[[69, 75]])
        ana.do("principal", "J45.909")
        ana.finish("I10", "B020ZZZ")
        ben.finish("I10")
        lead.settle(ana.number, "Ana")
        ben.open(ana.take()["number"], second=True)
        ana.finish("R50.9")
        ben.finish()
        ana.take()
        ana.do("slide", cutoff=0.2)
        ana.do("accept", "R50.9")
        (folder / "reviewed-notes.jsonl").write_bytes(lead.get("/review/download").content)
    (folder / "reviews" / ".lock").unlink(missing_ok=True)


if __name__ == "__main__":
    main()
