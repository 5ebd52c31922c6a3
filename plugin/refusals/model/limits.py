"""Bounds on input. They are well above real use, and make endless input end in a diagnostic."""

MIB = 1024 * 1024

# A catalog's file.
FILE_BYTES = 4 * MIB
DEPTH = 64
# A YAML value with every alias written out, counted in characters plus NODE_WEIGHT for each value.
EXPANDED_SIZE = 16 * MIB
NODE_WEIGHT = 64

# A tool's reply.
REPLY_BYTES = 16 * MIB
# All that an MCP server sends during one call. A reply may be in it twice, as text and as data, and with escapes.
MCP_CALL_BYTES = 4 * REPLY_BYTES
# A file that holds many replies: a recording, or llms-full.txt.
COLLECTION_BYTES = 8 * REPLY_BYTES

# The files that one step sends.
UPLOAD_BYTES = 64 * MIB
# A step's `repeat`.
REPEAT = 1000
# The work of matching one message that repeats a placeholder.
MATCH_STEPS = 500_000
