"""Starting the server. What can be refused is refused before the model, which takes seconds, is loaded."""

import logging
import os
import socket
from contextlib import closing, suppress
from importlib.util import find_spec
from ipaddress import ip_address
from typing import TYPE_CHECKING, Any

from hf_icd.app.people import TeamLike, is_sendable, read_team
from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.terminology.editions import EditionLike, check_coding
from hf_icd.runtime.terminology.systems import ICD10CM, ICD10PCS

if TYPE_CHECKING:
    from hf_icd.runtime.core.loading import ModelLike

TOKEN_VARIABLE = "HF_ICD_TOKEN"
_EXTRA = ("fastapi", "uvicorn")

logger = logging.getLogger(__name__)


def serve(
    model: "ModelLike | None" = None,
    *,
    host: str = "127.0.0.1",
    port: int = 7860,
    reviews: str | os.PathLike | None = None,
    token: str | None = None,
    no_token: bool = False,
    team: TeamLike | None = None,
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
        host: any address but loopback needs `team`, `token` or `no_token`.
        port: 0 takes a free one.
        reviews: a folder in which reviews survive a restart. Without it nothing is written to disk.
        token: a secret that every client must give. The default is `$HF_ICD_TOKEN`.
        no_token: let in anyone who can reach the address.
        team: named reviewers who share a queue: a TOML file, or `{"leads": {name: token}, "coders": {name: token}}`.
            Beside it, `token` opens the API alone.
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
    members = {} if team is None else read_team(team)
    if members and no_token:
        raise IcdError("A team signs in with its tokens: leave out --no-token.")
    if token in members:
        raise IcdError(f"{members[token].name!r} has the server's own token: give each person their own.")
    with _listen(host, port, loopback_only=not (token or no_token or members)) as listener:
        from hf_icd.app.store import Store

        with closing(Store(reviews, waits=True)) as store:
            from hf_icd.app.application import create_app, server_of
            from hf_icd.app.editions import Editions
            from hf_icd.app.intake import import_readers
            from hf_icd.app.provenance import describe_model
            from hf_icd.app.worker import stopping_quietly
            from hf_icd.builtin.coder import load_coder

            coder = load_coder(
                model, catalog=catalog, language=language, task=task, terms=terms, setting=setting, edition=edition
            )
            editions = Editions(coder.model, setting, edition, _book_for_search(coder.model))
            editions.checks()  # An edition that the model lacks is refused here.
            coder("1")  # Libraries import lazily, and a job that is stopped must not be in the middle of that.
            import_readers()
            store.bring_up_to_date()  # Not before now: a start that fails leaves an earlier release's folder usable.
            app = create_app(
                coder, describe_model(coder.model, model), store, token, no_token, team=members, editions=editions
            )
            address = f"[{host}]" if ":" in host else host
            with suppress(KeyboardInterrupt), stopping_quietly():
                port = listener.getsockname()[1]
                logger.info("Review page and API at http://%s:%d (Ctrl+C stops them).", address, port)
                if reviews is None:
                    logger.info("Reviews are lost when the server stops: download them, or use --reviews FOLDER.")
                server_of(app).run([listener])


def _book_for_search(model: Any) -> Any:
    """Give the built-in coders' book, in which reviewers search even where the model has none."""
    from hf_icd.runtime.guidelines.book import unpack_book
    from hf_icd.runtime.stages import installed_guidelines
    from hf_icd.runtime.text.packs import has_usage

    config = model.config
    if {ICD10CM, ICD10PCS}.isdisjoint(config.code_systems) or not has_usage(config.language):
        return None
    return unpack_book(getattr(model, "guidelines", None) or installed_guidelines(config.language))


def _choose_token(token: str | None, no_token: bool) -> str | None:
    if token is None:
        token = os.environ.get(TOKEN_VARIABLE) or None
    if token is not None and no_token:
        raise IcdError(f"There is a token (--token or {TOKEN_VARIABLE}) and --no-token too: give one of them.")
    if token is not None and not is_sendable(token):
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
        fix = f"set {TOKEN_VARIABLE}, --token or --team, or opt out with --no-token"
        raise IcdError(f"Other machines can reach {host}: {fix}.")
    try:
        listener = socket.create_server(address, family=family)
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise IcdError(f"Can't listen on {host}, port {port} ({cause}): choose another --host or --port.") from None
    # Connections inherit this. Without it each answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
