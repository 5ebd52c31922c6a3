"""pytest's entry point. It loads nothing more unless a catalog is named."""

from pathlib import Path

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("refusals").addoption(
        "--refusals",
        action="append",
        nargs="?",
        const="catalog",
        metavar="DIR",
        help="run each example of the catalog in DIR (default: catalog) as a test",
    )
    parser.addini("refusals", "catalog folders whose examples are run as tests", type="paths")


def pytest_configure(config: pytest.Config) -> None:
    asked = [config.invocation_params.dir / folder for folder in config.getoption("refusals") or ()]
    standing: list[Path] = config.getini("refusals")
    if asked or standing:
        from refusals.pytest_plugin.collection import Collection

        config.addinivalue_line("markers", "refusals: an example of a refusals catalog")
        for folder in dict.fromkeys(path.resolve() for path in asked or standing):
            # Naming some test files must not bring in a catalog that only the ini file names.
            always = bool(asked) or config.args_source is not pytest.Config.ArgsSource.ARGS
            config.pluginmanager.register(Collection(config, folder, always), f"refusals:{folder}")
