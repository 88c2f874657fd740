"""`hf-icd serve`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import hf_icd
from hf_icd.cli import options


def serve(
    model: Annotated[str | None, Option(help="A model's folder or Hub id, in place of the built-in coder.")] = None,
    host: Annotated[str, Option(help="Any address but loopback needs a token, --team or --no-token.")] = "127.0.0.1",
    port: Annotated[int, Option(help="0 takes a free one.")] = 7860,
    reviews: Annotated[Path | None, Option(help="Keep reviews in this folder, so that they survive a restart.")] = None,
    token: Annotated[str | None, Option(help="Ask every client for this secret. Default: $HF_ICD_TOKEN.")] = None,
    no_token: Annotated[bool, Option("--no-token", help="Let in anyone who can reach the address.")] = False,
    team: Annotated[Path | None, Option(help="A TOML file of leads and coders, each with their own token.")] = None,
    setting: options.Setting = None,
    edition: options.Edition = None,
    catalog: options.OfficialFiles = None,
    language: options.Language = None,
    task: options.Task = None,
    terms: options.Terms = None,
) -> None:
    """Start the review page and the HTTP API."""
    coding = {
        "setting": setting,
        "edition": edition,
        "catalog": catalog,
        "language": language,
        "task": task,
        "terms": terms,
    }
    hf_icd.serve(model, host=host, port=port, reviews=reviews, token=token, no_token=no_token, team=team, **coding)
