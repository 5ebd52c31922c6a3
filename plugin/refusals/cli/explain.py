from pathlib import Path

import click

from refusals.cli.guide import ask_option, show
from refusals.guide.from_folder import answer_in

OWN_CATALOG = Path(__file__).parent.parent / "own_catalog"


@click.command("explain")
@click.argument("codes", nargs=-1, metavar="[CODE]...")
@ask_option
def command(codes: tuple[str, ...], question: str | None) -> None:
    """Explain one of our own diagnostics, such as unknown_key. With no CODE, list them."""
    # People paste the whole label: error[unknown_key].
    show(answer_in(OWN_CATALOG, [code.rpartition("[")[2].rstrip("]:") for code in codes], question))
