"""`hf-icd push`."""

from typing import Annotated

from typer import Argument, Option

import hf_icd


def push(
    model: Annotated[str, Argument(help="A model's folder.")],
    repo: Annotated[str, Argument(help="The repository, as owner/name. It is created if it is new.")],
    public: Annotated[bool, Option("--public", help="Let everyone download it. By default it is private.")] = False,
    revision: Annotated[str | None, Option(help="The branch to commit to, in place of main.")] = None,
    message: Annotated[str | None, Option(help="The commit message.")] = None,
) -> None:
    """Upload a model to the Hub. Its vocabulary or term list holds words from its training notes.

    The token is that of `hf auth login`, or HF_TOKEN.
    """
    print(hf_icd.push(model, repo, private=not public, revision=revision, message=message).commit_url)
