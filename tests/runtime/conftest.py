import pytest

import refusals
from kit import write

FILLER = "Plain words that make this section long enough to count. " * 30

FILES = {
    "catalog.yml": """
        title: Acme
        summary: Edit shared documents.
        base_url: https://acme.example/docs/
        executors: {local: {uses: cli}}
    """,
    "refusals/stale_etag.yml": """
        title: Someone edited the document first
        status: 412
        message: Document {id} is now at {current}.
        fix: Read [the manual](topic.editing#guards) and resend.
        landed: Nothing.
        does_not_mean: The document was deleted.
        fields: {current: The ETag now.}
        aliases: [old_etag]
        skip: No server.
    """,
    "refusals/review.yml": """
        title: Now a review
        kind: reclassify
        code: risk/review
        type: https://acme.example/problems#review
        message: 'Held: {{brace}} {"a": 1}.'
        landed: Review {review} is open.
        procedure: ["Read {review}.", "Tell {team}.\\nThen wait."]
        does_not_mean: [Fraud is proven., The money is lost.]
        unlocks: [read_review]
        locks: [refund, credit]
        retry: never
        skip: No server.
    """,
    "refusals/gone.yml": "{title: Gone for good, code: absent, message: It is gone., skip: No server.}",
    "refusals/never.yml": "{title: Never there, code: absent, message: It never was., skip: No server.}",
    "refusals/locked.yml": "{title: Someone holds the lock, retired: {since: '2.0', use: refusal.stale_etag}}",
    "refusals/bad_params.yml": """
        {title: Bad, code: -32001, channel: protocol, message: "No {thing}.", fields: {thing: What.}, skip: No server.}
    """,
    "refusals/clash.yml": """
        title: Clashing fields
        status: 409
        retry: later
        fields: {status: The order's., code: The coupon's., message: The buyer's., fields: The form's., self: A link.}
        skip: No server.
    """,
    "topics/editing.md": """
        ---
        title: Editing
        summary: How to edit.
        ---
        ## Guards

        Send the ETag that you read in If-Match.

        ## Undo

        Every revision can be restored for ninety days. 文書の履歴は復元できます。
    """,
    "topics/manual.md": "---\ntitle: The manual\nsummary: All about archives.\naliases: [book]\n---\n"
    + "Read what you need.\n\n"
    + "".join(
        f"## {title}\n\n{text}\n\n{FILLER}\n\n"
        for title, text in [
            ("Consent", "Collect signed forms."),
            ("Keeping records {#retention}", "Destroy tapes after three years.\n\n```\n- Id: `topic.fake`\n```"),
            ("Access", "Only archivists open the vault."),
        ]
    ),
}


@pytest.fixture(scope="session")
def acme_folder(tmp_path_factory):
    return write(tmp_path_factory.mktemp("acme") / "catalog", FILES)


@pytest.fixture(scope="session")
def acme(acme_folder):
    return refusals.load(acme_folder)
