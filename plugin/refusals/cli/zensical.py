"""`refusals zensical`: builds or serves the site with Zensical."""

import shutil
import signal
import sys
from importlib.util import find_spec
from pathlib import Path

import click
from filelock import FileLock

from refusals.catalog.site_config import ZENSICAL_CONFIGS
from refusals.cli.output import command_redactor, echo, exit_with_report, print_findings
from refusals.integrations.site_catalog import load_for_site
from refusals.model.diagnostics import has_errors
from refusals.model.results import Report

_NOT_INSTALLED = (
    "Zensical is not installed. Install the [zensical] extra from where you installed refusals: "
    "pip install 'PATH[zensical]', or pip install 'mkdocs-refusals[zensical] @ git+URL'."
)


def _find_config(_context: click.Context, _parameter: click.Parameter, value: Path | None) -> Path:
    if not find_spec("zensical"):
        raise click.ClickException(_NOT_INSTALLED)
    if value is not None:
        return value
    for path in map(Path, ZENSICAL_CONFIGS):
        if path.is_file():
            return path
    raise click.UsageError("there is no zensical.toml or mkdocs.yml here. Name one with -f, or run `refusals init`.")


_config_option = click.option(
    "-f",
    "--config-file",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    callback=_find_config,
    metavar="FILE",
    help="The site's config. Default: zensical.toml, or else mkdocs.yml.",
)


@click.group("zensical")
def command() -> None:
    """Build or serve the site with Zensical.

    The catalogs are those that the site's config names under `plugins`, as for MkDocs.
    """


@command.command("build")
@_config_option
@click.option("-c", "--clean", is_flag=True, help="Empty the cache first.")
@click.option("-s", "--strict", is_flag=True, help="Fail on Zensical's warnings too, such as a broken link.")
def build(config_file: Path, clean: bool, strict: bool) -> None:
    """Verify the catalogs, and build the site into site_dir."""
    from refusals.integrations.zensical.build import SiteBuild
    from refusals.integrations.zensical.project import Project
    from refusals.integrations.zensical.stage import ZensicalFailed

    project = Project(config_file)
    catalogs = []
    for options in project.plugin_uses:
        loaded = load_for_site(
            project.folder / options.catalog, options.prefix or "", verify=options.verify, live_verifier=None
        )
        if has_errors(loaded.findings):
            exit_with_report(
                Report(findings=tuple(loaded.findings)), "text", strict=False, closing="Nothing was built."
            )
        print_findings(loaded.findings)
        echo(loaded.summary)
        catalogs.append(loaded)

    # Zensical keeps its own cache in .cache.
    cache = project.folder / ".cache" / "refusals"
    cache.mkdir(parents=True, exist_ok=True)
    (cache / ".gitignore").write_text("*\n")
    with FileLock(cache / "lock"):
        if clean:
            shutil.rmtree(cache / "stage", ignore_errors=True)
        try:
            echo(SiteBuild(project, catalogs, cache / "stage", project.site_dir).run(strict=strict), nl=False)
        except ZensicalFailed as failure:
            echo(f"{failure}\nZensical failed, and nothing was built.", err=True)
            sys.exit(1)


@command.command("serve")
@_config_option
@click.option("-a", "--dev-addr", metavar="HOST:PORT", help="The address to serve at. Default: the site's dev_addr.")
@click.option("-o", "--open", "open_in_browser", is_flag=True, help="Open the site in a browser.")
# Zensical's own command takes these two. Its server ignores the first, and ours accepts any origin.
@click.option("-s", "--strict", is_flag=True, hidden=True, expose_value=False)
@click.option("--external-origin", multiple=True, hidden=True, expose_value=False)
def serve(config_file: Path, dev_addr: str | None, open_in_browser: bool) -> None:
    """Serve the site, and build it again when a page, a catalog or a tool changes."""
    from refusals.integrations.zensical.project import Project
    from refusals.integrations.zensical.serve import DevelopmentServer

    project = Project(config_file)
    address = dev_addr or project.settings["dev_addr"]
    host, _, port = address.rpartition(":")
    if not host or not port.isdecimal() or not 0 < int(port) < 2**16:
        raise click.UsageError(f'"{address}" is no address to serve at. Write one such as localhost:8000.')
    # A process manager's stop then cleans up as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with DevelopmentServer(project, host.strip("[]"), int(port), _log) as server:
            server.serve(open_in_browser=open_in_browser)
    except KeyboardInterrupt:
        echo("Stopped.")
    except OSError as failure:
        raise click.ClickException(f"cannot serve at {address}: {failure.strerror}. Choose another with -a.") from None


def _log(text: str) -> str:
    echo(text)
    return command_redactor().prose(text)
