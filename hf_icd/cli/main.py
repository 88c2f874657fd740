"""The command line's frame: which commands there are, and how errors and warnings are shown."""

import logging
import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, Any

import typer

import hf_icd
from hf_icd.cli.audit import audit
from hf_icd.cli.ensemble import ensemble
from hf_icd.cli.evaluate import evaluate
from hf_icd.cli.pipes import flush_or_discard, lasting_stderr
from hf_icd.cli.predict import predict
from hf_icd.cli.push import push
from hf_icd.cli.reproduce import reproduce
from hf_icd.cli.score import score
from hf_icd.cli.serve import serve
from hf_icd.cli.train import train
from hf_icd.runtime.core.errors import IcdError, IcdWarning, escaped

USER_MISTAKE = 2
_UsageError: Any = typer.BadParameter.__base__  # Click's, or that of the copy of Click in a newer Typer.
_SINGLE_INPUTS = ("--text", "--split", "--train-splits", "--gold", "--run", "--valid-codes", "--base-model")

# Typer's own tracebacks would print local variables, which hold notes.
app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
for command in (train, predict, audit, evaluate, score, serve, push, ensemble, reproduce):
    app.command()(command)


@app.callback(invoke_without_command=True)
def _root(context: typer.Context, version: Annotated[bool, typer.Option("--version")] = False) -> None:
    """Suggest ICD-10 codes for clinical text, with the words behind each, for a person to review."""
    if version or context.invoked_subcommand is None:
        print(hf_icd.__version__ if version else context.get_help())
        raise typer.Exit


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and give its exit status."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    stdout = sys.stdout
    with lasting_stderr():
        status = _run(arguments)
        try:
            flush_or_discard(stdout)
        except OSError as error:
            return _fail(f"Can't write the results: {error.strerror}.")
    return status


def _run(arguments: Sequence[str] | None) -> int:
    try:
        with _messages_on_stderr():
            _warn_of_repeats(sys.argv[1:] if arguments is None else arguments)
            return app(arguments, prog_name="hf-icd", standalone_mode=False) or 0
    except _UsageError as error:
        return _fail(f"{error.format_message()} See --help.")
    except IcdError as error:
        return _fail(str(error))
    except BrokenPipeError:  # The reader, such as `head`, has enough.
        return 0
    except SystemExit as stop:  # Typer and Rich turn a broken pipe into this.
        if not isinstance(stop.__context__, BrokenPipeError):
            raise
        return 0
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}." if error.filename else str(error))


def _warn_of_repeats(arguments: Sequence[str]) -> None:
    """Of a flag that takes one input, the last counts. Scripts rely on that, but no input may be dropped in silence."""
    flags = [argument.partition("=")[0] for argument in arguments]
    for flag in _SINGLE_INPUTS:
        if flags.count(flag) > 1:
            warnings.warn(
                f"{flag} is given {flags.count(flag)} times, and only the last counts.", IcdWarning, stacklevel=1
            )


def _fail(message: str) -> int:
    print("error:", escaped(" ".join(message.split())), file=sys.stderr)
    return USER_MISTAKE


def _is_news(record: logging.LogRecord) -> bool:
    """Epochs of under a second make the trainer doubt the file system's clock."""
    return not record.getMessage().startswith("mtime may not be reliable")


class _Escaping(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return escaped(super().format(record))


@contextmanager
def _messages_on_stderr() -> Iterator[None]:
    def show(message: Warning | str, *location: Any, **more: Any) -> None:
        print(f"warning: {escaped(str(message))}", file=sys.stderr)

    logger, handler = logging.getLogger("hf_icd"), logging.StreamHandler(sys.stderr)
    logger.setLevel(logging.INFO if os.environ.get("RANK", "0") == "0" else logging.WARNING)
    handler.setFormatter(_Escaping())
    logger.addHandler(handler)
    logging.getLogger("transformers.trainer_utils").addFilter(_is_news)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("default", IcdWarning)
            warnings.filterwarnings("ignore", "`broadcast_buffers` is deprecated")  # The trainer has no other switch.
            warnings.showwarning = show
            yield
    finally:
        logger.removeHandler(handler)
