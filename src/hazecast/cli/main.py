"""The `hazecast` command."""

import atexit
import gc
import sys
from importlib import import_module

import typer

from hazecast.cli.console import say
from hazecast.runtime.errors import HazecastError

# Each is a function of the same name in the module of the same name.
COMMANDS = (
    "demo",
    "inspect",
    "convert",
    "forecast",
    "train",
    "backtest",
    "tune",
    "analyze",
    "study",
    "models",
    "aqi",
    "fetch",
    "run",
    "serve",
)


def build_app(commands: tuple[str, ...] = COMMANDS) -> typer.Typer:
    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback()(_hazecast)
    for name in commands:
        command = getattr(import_module(f"hazecast.cli.{name}"), name)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def main(arguments: list[str] | None = None) -> None:
    if arguments is None:
        arguments = sys.argv[1:]
        # Searching imported modules for garbage, over and over and once more at exit, is a fifth of a short command.
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
    named = tuple(name for name in COMMANDS if [name] == arguments[:1])
    try:
        build_app(named or COMMANDS)(arguments, prog_name="hazecast")
    except HazecastError as error:
        say(f"Error: {error}")
        sys.exit(2)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"hazecast {version('hazecast')}")
        raise typer.Exit


def _hazecast(
    version: bool = typer.Option(False, "--version", callback=_print_version, is_eager=True, help="Show the version."),
) -> None:
    """Verified PM2.5 and PM10 forecasts from air-monitoring files. Start with `hazecast demo`."""
