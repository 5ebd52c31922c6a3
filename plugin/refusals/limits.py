"""Bounds on input, set well above real use so that a runaway ends in a diagnostic."""

MIB = 1024 * 1024

FILE_BYTES = 4 * MIB
DEPTH = 64
# Counted with every alias written out, in characters plus NODE_WEIGHT a value.
EXPANDED_SIZE = 16 * MIB
NODE_WEIGHT = 64
REPLY_BYTES = 16 * MIB
REPEAT = 1000
MATCH_STEPS = 500_000
