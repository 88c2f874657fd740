"""The versions of the packages that a model's own code needs. Its card and its `requirements.txt` both list them."""

from collections.abc import Iterable

# As in pyproject.toml, which a model can't read once it has left the package.
VERSIONS = {
    "torch": ">=2.6",
    "transformers": ">=5.13,<6",
    "scipy": ">=1.11.2",
    "PyStemmer": ">=3.1",
    "sparse_dot_topn": ">=1.1.5",
}


def with_versions(packages: Iterable[str]) -> list[str]:
    """Give pip's requirement for each package. One that a user's subclass adds stays as it was written."""
    return [package + VERSIONS.get(package, "") for package in packages]
