"""The `refusals` command. Each subcommand is a module here, loaded only when it is run."""

import importlib
import sys
from typing import Any

import click

_COMMANDS = {
    "init": "Start a site, a catalog and workflows.",
    "new": "Run two calls and write an entry from what came back.",
    "import": "Draft entries from OpenAPI, CSV or JSON.",
    "check": "Load and lint the catalog. Runs nothing.",
    "verify": "Play the examples against the real tool.",
    "guide": "Print entries as an agent gets them.",
    "explain": "Explain one of our own diagnostics.",
    "diff": "Show changes to wording and contracts.",
    "coverage": "Compare the codes that a tool can emit with the catalog.",
    "probe": "Bend verified calls to find undocumented refusals.",
    "export": "Write the pages for another site generator.",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        # `import` is a keyword, so its module is import_.py.
        module = importlib.import_module(f"refusals.cli.{'import_' if cmd_name == 'import' else cmd_name}")
        command: click.Command = module.command
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args and args[0] not in _COMMANDS and not args[0].startswith("-") and not ctx.resilient_parsing:
            from refusals.diagnostics import choose

            ctx.fail(f'there is no command "{args[0]}": {choose(args[0], _COMMANDS, "commands")}')
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(_COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        from refusals.diagnostics import Problem

        try:
            return super().invoke(ctx)
        except Problem as problem:
            from refusals.cli.output import stop

            stop(problem, ctx.meta.get("format", "text"))
        except KeyboardInterrupt:
            click.echo("\nInterrupted.", err=True)
            sys.exit(130)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="mkdocs-refusals", prog_name="refusals")
def main() -> None:
    """Keep a tool's errors in one catalog, prove every example, and publish it.

    Exit status: 0 if all is well, 1 if errors were found, 2 for wrong usage or no catalog.
    """
    for stream in (sys.stdout, sys.stderr):
        # A tool's words must not crash a terminal that cannot show them.
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
