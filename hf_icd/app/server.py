"""Starting the server. What can be refused is refused before the model, which takes seconds, is loaded."""

import logging
import os
import socket
from contextlib import closing, suppress
from importlib.util import find_spec
from ipaddress import ip_address
from typing import TYPE_CHECKING, Any

from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.terminology.catalog import Catalog
from hf_icd.runtime.terminology.editions import EditionLike, check_coding
from hf_icd.runtime.terminology.systems import ICD10CM

if TYPE_CHECKING:
    from hf_icd.runtime.core.loading import ModelLike

TOKEN_VARIABLE = "HF_ICD_TOKEN"
_EXTRA = ("fastapi", "gradio", "uvicorn")

logger = logging.getLogger(__name__)


def serve(
    model: "ModelLike | None" = None,
    *,
    host: str = "127.0.0.1",
    port: int = 7860,
    reviews: str | os.PathLike | None = None,
    token: str | None = None,
    no_token: bool = False,
    setting: str | None = None,
    edition: EditionLike | None = None,
    catalog: Any = None,
    language: str | None = None,
    task: str | None = None,
    terms: Any = None,
) -> None:
    """Serve the review page and the HTTP API until the process is interrupted.

    Args:
        model: a model, its folder or its Hub id. The default is the built-in coder.
        host: any address but loopback needs `token` or `no_token`.
        port: 0 takes a free one.
        reviews: a folder in which reviews survive a restart. Without it nothing is written to disk.
        token: a secret that every client must give. The default is `$HF_ICD_TOKEN`.
        no_token: let in anyone who can reach the address.
        setting, edition: the defaults for every note, in place of the model's.
        catalog: the official ICD-10-CM files of a year that is not shipped.
        language, task: which built-in coder, as in `load_coder`.
        terms: a table of your own terms, as in `load_coder`.

    Example:
        >>> hf_icd.serve("runs/codiesp", reviews="reviews")  # doctest: +SKIP
    """
    if missing := [name for name in _EXTRA if find_spec(name) is None]:
        raise IcdError(f"Serving needs {', '.join(missing)}: pip install 'hf_icd[app]'.")
    check_coding(setting, edition)
    token = _choose_token(token, no_token)
    with _listen(host, port, loopback_only=token is None and not no_token) as listener:
        from hf_icd.app.store import Store

        with closing(Store(reviews)) as store:
            import uvicorn

            from hf_icd.app.application import create_app
            from hf_icd.app.provenance import describe_model
            from hf_icd.builtin.coder import load_coder

            coder = load_coder(
                model, catalog=catalog, language=language, task=task, terms=terms, setting=setting, edition=edition
            )
            app = create_app(
                coder,
                describe_model(coder.model, model),
                store,
                token,
                no_token,
                _searched(coder.model, setting, edition),
            )
            # The access log would show what reviewers search for, and the names of their files.
            config = uvicorn.Config(app, access_log=False, log_level="warning", ws="none", timeout_graceful_shutdown=5)
            address = f"[{host}]" if ":" in host else host
            logger.info("Review page and API at http://%s:%d (Ctrl+C stops them).", address, listener.getsockname()[1])
            if reviews is None:
                logger.info("Reviews are lost when the server stops: download them, or use --reviews FOLDER.")
            with suppress(KeyboardInterrupt):
                uvicorn.Server(config).run([listener])


def _searched(model: Any, setting: str | None, edition: EditionLike | None) -> Catalog | None:
    """Reviewers search the edition that the notes are coded in. One that the model lacks is refused here."""
    from hf_icd.runtime.stages import approach_of

    approach = approach_of(model, setting, edition)
    is_same_book = list(model.config.code_systems) == [ICD10CM] and model.config.language == "en"
    return approach.book.tabular(approach.year).catalog if approach.book and approach.year and is_same_book else None


def _choose_token(token: str | None, no_token: bool) -> str | None:
    if token is None:
        token = os.environ.get(TOKEN_VARIABLE) or None
    if token is not None and no_token:
        raise IcdError(f"There is a token (--token or {TOKEN_VARIABLE}) and --no-token too: give one of them.")
    if token is not None and not (token and all("!" <= character <= "~" for character in token)):
        raise IcdError("The token is empty or can't be sent in a header: use ASCII characters without spaces.")
    return token


def _listen(host: str, port: int, loopback_only: bool) -> socket.socket:
    if not 0 <= port <= 65535:
        raise IcdError(f"The port must be from 0 to 65535, not {port}.")
    try:
        family, _, _, _, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))  # IPv4 first.
    except (OSError, UnicodeError):
        raise IcdError(f"Unknown host {host!r}: give an address of this machine, such as 127.0.0.1.") from None
    if loopback_only and not ip_address(address[0]).is_loopback:
        raise IcdError(f"Other machines can reach {host}: set {TOKEN_VARIABLE} or --token, or opt out with --no-token.")
    try:
        listener = socket.create_server(address, family=family)
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise IcdError(f"Can't listen on {host}, port {port} ({cause}): choose another --host or --port.") from None
    # Connections inherit this. Without it each answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
