"""The `permway` command."""

import argparse
import gc
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from difflib import get_close_matches
from importlib import import_module
from typing import NoReturn

from permway.cli.messages import say
from permway.errors import InputError, PermwayError

COMMANDS = {
    "methods": "list the forecasting methods",
    "simulate": "simulate the inspections of a line",
    "sections": "turn recording runs into a panel of sections",
    "peaks": "list the isolated defects in recording runs, and how they grow",
    "forecast": "forecast each section of a panel",
    "plan": "say when each section reaches a limit, and plan the work",
    "benchmark": "test the methods on a panel's own past",
    "data": "list or fetch the public data sets",
    "contest": "for teachers: deal out a hidden line, and score a class's forecasts",
}
"""Each is a module here, which is imported only when its command is run."""


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see '{self.prog} --help')")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. Bad input gives one line on standard error, and status 2."""
    own_process = arguments is None
    try:
        with _stoppable():
            _run(sys.argv[1:] if arguments is None else arguments, own_process)
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would complain again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except PermwayError as error:
        say(f"error: {error}")
        return 2
    except OSError as error:
        say(f"error: {error.filename or 'the output'}: {error.strerror or error}")
        return 2
    except MemoryError:
        say("error: there is not enough memory; take one line at a time, or fewer columns")
        return 2
    except KeyboardInterrupt:
        say("stopped")
        return 130
    finally:
        if own_process:
            gc.freeze()  # or Python would search them all as it exits
    return 0


def _run(arguments: Sequence[str], own_process: bool) -> None:
    name, *rest = arguments or [""]
    if name not in COMMANDS:
        _without_command(arguments)
    with _kept_for_good() if own_process else nullcontext():
        from permway.progress import in_logs

        command = import_module(f"permway.cli.{name}")
    parser = Parser(prog=f"permway {name}", description=command.__doc__)
    command.add_options(parser)
    # Files may stand before and after the options, but argparse cannot mix that with actions.
    options = parser.parse_args(rest) if name == "contest" else parser.parse_intermixed_args(rest)
    with in_logs():
        command.run(options)


def _without_command(arguments: Sequence[str]) -> NoReturn:
    """Give the help, the version or an error."""
    from importlib.metadata import version

    parser = Parser(prog="permway", description="Forecast railway track, and plan its upkeep.")
    if arguments and (near := get_close_matches(arguments[0].lower(), COMMANDS, n=1)):
        parser.error(f"there is no command '{arguments[0]}'; did you mean '{near[0]}'?")
    parser.add_argument("--version", action="version", version=version("permway"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, about in COMMANDS.items():
        commands.add_parser(name, help=about)
    parser.parse_args(arguments)
    parser.error("the command must come first")


@contextmanager
def _kept_for_good() -> Iterator[None]:
    """Never look for garbage among the libraries that load here, and seldom among later ones."""
    gc.set_threshold(0)
    yield
    gc.freeze()
    gc.set_threshold(20_000, 20)


@contextmanager
def _stoppable() -> Iterator[None]:
    """Ctrl-C, or a request to terminate, unwinds the command as a KeyboardInterrupt."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    stopped = threading.Event()

    def stop(*_: object) -> None:
        stopped.set()
        raise KeyboardInterrupt

    usual = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    except Exception as error:
        # Compiled code, and an import that is cut short, turn it into some other error.
        if stopped.is_set():
            raise KeyboardInterrupt from error
        raise
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)
