"""`refusals explain`: the guide to this package's own diagnostics."""

from pathlib import Path

import click

from refusals.cli.guide import ask_option, print_answer
from refusals.cli.output import TEXT
from refusals.render.guide.answers import load_guide

OWN_CATALOG = Path(__file__).parent.parent / "own_catalog"


@click.command("explain")
@click.argument("codes", type=TEXT, nargs=-1, metavar="[CODE]...")
@ask_option
def command(codes: tuple[str, ...], question: str | None) -> None:
    """Explain a diagnostic that refusals reported, such as unknown_key. With no CODE, list them all."""
    bare_codes = [_without_label(code) for code in codes]
    print_answer(load_guide(OWN_CATALOG).answer(bare_codes, question))


def _without_label(code: str) -> str:
    """Turn `error[unknown_key]:` into `unknown_key`, because people paste the whole label."""
    return code.rpartition("[")[2].rstrip("]:")
