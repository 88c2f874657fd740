"""`hf_icd.push`: from a model to a repository on the Hub."""

from huggingface_hub import CommitInfo

from hf_icd.runtime.core.loading import ModelLike, load_model


def push(
    model: ModelLike,
    repo_id: str,
    *,
    private: bool = True,
    revision: str | None = None,
    message: str | None = None,
    token: str | None = None,
) -> CommitInfo:
    """Upload a model and its card, and nothing else that lies in its folder.

    The model's vocabulary or term list holds words from its training notes. The repository is private unless
    `private=False`, without which one that is already public is refused. `revision` is the branch to commit to.

    Example:
        >>> push("runs/codiesp", "your-name/icd-coder").commit_url
    """
    loaded = load_model(model, token=token)
    loaded.require_processor()
    return loaded.push_to_hub(repo_id, private=private, revision=revision, commit_message=message, token=token)
