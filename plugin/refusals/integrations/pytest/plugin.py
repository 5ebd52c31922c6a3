"""pytest's entry point. Every pytest run loads it, so it imports nothing more unless a catalog is named."""

from pathlib import Path

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    """Add the `--refusals` option and the `refusals` ini key."""
    parser.getgroup("refusals").addoption(
        "--refusals",
        action="append",
        nargs="?",
        const=None,
        metavar="DIR",
        help="run each example of the catalog in DIR (default: as for `refusals verify`) as a test",
    )
    parser.addini("refusals", "catalog folders whose examples are run as tests", type="paths")


def pytest_configure(config: pytest.Config) -> None:
    """Register a `CatalogPlugin` for each catalog. Folders on the command line replace those of the ini file."""
    option_values = config.getoption("refusals") or ()
    from_command_line = [_named_folder(config.invocation_params.dir, folder) for folder in option_values]
    from_ini_file: list[Path] = config.getini("refusals")
    folders = from_command_line or from_ini_file
    if not folders:
        return
    from refusals.integrations.pytest.collection import CatalogPlugin

    config.addinivalue_line("markers", "refusals: an example of a refusals catalog")
    names_test_files = config.args_source is pytest.Config.ArgsSource.ARGS
    for folder in dict.fromkeys(path.resolve() for path in folders):
        config.pluginmanager.register(CatalogPlugin(config, folder), f"refusals:{folder}")
        # Naming some test files must not bring in a catalog that only the ini file names.
        if from_command_line or not names_test_files:
            _add_to_collected_paths(config, folder)


def _named_folder(current_folder: Path, option_value: str | None) -> Path:
    if option_value is not None:
        return current_folder / option_value
    from refusals.catalog.site_config import default_folder

    return default_folder(current_folder)


def _add_to_collected_paths(config: pytest.Config, folder: Path) -> None:
    """Make pytest collect the whole catalog, unless the user has named a part of it."""
    for argument in config.args:
        file_name = argument.partition("::")[0]
        if (config.invocation_params.dir / file_name).resolve().is_relative_to(folder):
            return
    config.args.append(str(folder))
