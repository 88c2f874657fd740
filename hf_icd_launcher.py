"""Entry point of `hf-icd`.

`import hf_icd` imports torch and transformers to register its models. It leaves that for later when it is imported
from here, so that `--help` and `score` answer at once.
"""


def main() -> None:
    from hf_icd.cli.main import main as run

    raise SystemExit(run())
