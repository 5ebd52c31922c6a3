"""Where the words come from. The tools supply values and never write a refusal of their own."""

from pathlib import Path

import refusals

catalog = refusals.load(Path(__file__).parents[2] / "catalog")
refuse = catalog.refuse
