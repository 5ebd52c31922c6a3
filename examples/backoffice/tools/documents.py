"""Documents made of named blocks of text."""

from difflib import SequenceMatcher

from refusals import Refused

from ..desk import Desk, Row
from ..registry import TOOLS, Text, bad_argument, tool
from ..words import refuse


@tool("GET /documents/{doc}", "editor")
def read_document(desk: Desk, doc: str) -> Row:
    """Reads a document: its title, and the text of each block."""
    title = desk.find("document", doc=doc)["title"]
    blocks = desk.rows("SELECT block, text FROM block WHERE doc = ? ORDER BY rowid", doc)
    return {"doc": doc, "title": title, "blocks": {row["block"]: row["text"] for row in blocks}}


@tool("PUT /documents/{doc}/blocks/{block}", "editor")
def edit_block(desk: Desk, doc: str, block: str, text: str, if_text: str | None = None) -> Row:
    """Replaces a block's text. With `if_text`, only if the block still reads exactly so."""
    desk.find("document", doc=doc)
    current = desk.find("block", doc=doc, block=block)["text"]
    if if_text is not None and if_text != current:
        raise refuse("guard_mismatch", doc=doc, block=block, current=current)
    desk.write("UPDATE block SET text = ? WHERE doc = ? AND block = ?", text, doc, block)
    return {"block": block, "text": text}


@tool("POST /documents/{doc}/replacements", "editor")
def replace_text(desk: Desk, doc: str, find: Text, replace: str) -> Row:
    """Replaces every exact occurrence of `find` in a document."""
    blocks: dict[str, str] = read_document(desk, doc)["blocks"]
    changed = {block: text.replace(find, replace) for block, text in blocks.items() if find in text}
    if not changed:
        closest = max(blocks, key=lambda block: _overlap(find, blocks[block]))
        raise refuse("find_none", doc=doc, find=find, closest={"block": closest, "text": blocks[closest]})
    for block, text in changed.items():
        edit_block(desk, doc, block, text)
    return {"changed": changed}


def _overlap(find: str, text: str) -> int:
    """The length of the longest stretch that the two share, whatever the letter case."""
    return SequenceMatcher(None, find.casefold(), text.casefold(), autojunk=False).find_longest_match().size


@tool("POST /documents/{doc}/batches", "editor")
def edit_batch(desk: Desk, doc: str, edits: list[Row]) -> Row:
    """Applies edits in order, each with the `block`, `text` and `if_text` of edit_block. Stops at the first refusal."""
    if not edits:
        raise bad_argument("edits", "a list of one or more edits")
    checked = [TOOLS["edit_block"].checked({**edit, "doc": doc}) for edit in edits]
    for index, edit in enumerate(checked):
        try:
            edit_block(desk, **edit)
        except Refused as cause:
            if index == 0:
                raise
            desk.commit()
            raise refuse(
                "batch_stopped",
                position=index + 1,
                total=len(edits),
                applied=[edit["block"] for edit in edits[:index]],
                not_applied=[edit["block"] for edit in edits[index:]],
                cause={"code": cause.code, **cause.fields},
            ) from None
    return {"applied": [edit["block"] for edit in edits]}
