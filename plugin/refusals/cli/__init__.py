"""The `refusals` command. Each subcommand is a module here, loaded only when it is run."""

import contextlib
import importlib
import keyword
import os
import sys
from typing import Any, NoReturn

import click

# The summaries are here, so that `refusals --help` imports no subcommand.
_COMMANDS = {
    "init": "Create a site, a catalog and workflows.",
    "new": "Run two calls and write an entry from their replies.",
    "import": "Draft entries from OpenAPI, a list of codes or recorded traffic.",
    "check": "Load and lint the catalog. Runs nothing.",
    "verify": "Run the examples against the real tool.",
    "audit": "Grade the tool's replies, and say what each one lacks.",
    "guide": "Print entries as an agent gets them.",
    "generate": "Write a Python or TypeScript module that raises the refusals.",
    "explain": "Explain a diagnostic that refusals reported.",
    "diff": "Show changes to wording and contracts.",
    "coverage": "Compare the codes that a tool can emit with the catalog.",
    "probe": "Change working calls to find errors that are not in the catalog.",
    "zensical": "Build or serve the site with Zensical.",
    "export": "Write the pages for another site generator.",
}


# 128 + SIGINT, as a shell reports Ctrl-C.
_EXIT_INTERRUPTED = 130


class _LazyGroup(click.Group):
    """A command group that imports a subcommand only when it is needed, and reports a `Problem` that it raises."""

    def main(self, *args: Any, **options: Any) -> Any:
        try:
            return super().main(*args, **options)
        except OSError as failure:
            # `invoke` reports those of files, which leaves printing. click itself handles a closed pipe.
            _exit_without_output(failure)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module_name = cmd_name
        if keyword.iskeyword(cmd_name):
            module_name += "_"  # The module of `import` is import_.py.
        module = importlib.import_module(f"refusals.cli.{module_name}")
        command: click.Command = module.command
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        # Shell completion parses resiliently, and must not fail on a name that is half typed.
        if args and _is_unknown_command(args[0]) and not ctx.resilient_parsing:
            from refusals.model.diagnostics import suggest_choice

            suggestion = suggest_choice(args[0], _COMMANDS, "commands")
            ctx.fail(f'there is no command "{args[0]}": {suggestion}')
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(_COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        from refusals.catalog.user_files import reporting_file_errors
        from refusals.cli.output import exit_with_problem
        from refusals.model.diagnostics import NOWHERE, Problem, error

        try:
            with reporting_file_errors():
                return super().invoke(ctx)
        except Problem as problem:
            exit_with_problem(problem)
        except UnicodeError:
            # The text is not quoted, because it may be a secret.
            message = "a file's name, an argument or an environment variable is not valid UTF-8"
            exit_with_problem(Problem(error("bad_encoding", NOWHERE, message, "write it again in UTF-8.")))
        except KeyboardInterrupt:
            click.echo("\nInterrupted.", err=True)  # noqa: TID251
            sys.exit(_EXIT_INTERRUPTED)


def _exit_without_output(failure: OSError) -> NoReturn:
    with contextlib.suppress(OSError):
        click.echo(  # noqa: TID251
            f"Error: cannot write the output, or the system refused another operation: {failure.strerror}.", err=True
        )
    # Python would try again to write what is left as it exits.
    nowhere = os.open(os.devnull, os.O_WRONLY)
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(OSError, AttributeError):
            os.dup2(nowhere, stream.fileno())
    sys.exit(1)


def _is_unknown_command(argument: str) -> bool:
    return argument not in _COMMANDS and not argument.startswith("-")


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="mkdocs-refusals", prog_name="refusals")
def main() -> None:
    """Keep a tool's errors in one catalog, prove every example, and publish it.

    Exit status: 0 on success, 1 if errors were found, 2 for wrong usage or no catalog.
    """
    for stream in (sys.stdout, sys.stderr):
        # Reports and drafts are often saved to files, which must be UTF-8. A file's name may not be valid text.
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
