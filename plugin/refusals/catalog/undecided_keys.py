"""Handles the keys of a custom executor that may be either its own or common ones.

A custom executor's `Settings` may have a field, such as `version`, whose name we later gave to a key of all executors.
The field wins, so that the executor keeps working. Loading a catalog imports no executor, so the reader leaves such a
key among the own keys and lists it in `undecided_keys`. `verify.bindings` decides, once it has the class.
"""

import itertools
from collections.abc import Collection, Iterator

from msgspec import inspect as mi
from msgspec import structs

from refusals.catalog.executor_config import ExecutorConfig
from refusals.catalog.model import CatalogModel
from refusals.catalog.reader import Reader, keys_of, type_info
from refusals.model.diagnostics import Finding


def decide(config: ExecutorConfig, own_names: Collection[str]) -> tuple[ExecutorConfig, list[Finding]]:
    """Read as common keys those undecided ones that are not in `own_names`. Also return what is wrong with them."""
    common_pairs = {}
    own_pairs = {}
    for name, pair in config.own_nodes.value.items():
        if name in config.undecided_keys and name not in own_names:
            common_pairs[name] = pair
        else:
            own_pairs[name] = pair
    info = type_info(ExecutorConfig)
    assert isinstance(info, mi.StructType)
    reader = Reader(config.where.file or "", config.where.text)
    values, _ = reader.read_fields(common_pairs, keys_of(info), ignored=())
    decided = structs.replace(
        config,
        own={name: config.own[name] for name in own_pairs},
        own_nodes=structs.replace(config.own_nodes, value=own_pairs),
        undecided_keys=(),
        **values,
    )
    return decided, reader.findings


def possible_readings(catalog: CatalogModel, executor: str) -> Iterator[CatalogModel]:
    """Yield the catalog once for each way to decide the executor's keys. In the first, all are its own."""
    config = catalog.settings.executors[executor]
    for count in range(len(config.undecided_keys), -1, -1):
        for own_names in itertools.combinations(config.undecided_keys, count):
            decided, _ = decide(config, own_names)
            yield catalog.with_executors([decided])
