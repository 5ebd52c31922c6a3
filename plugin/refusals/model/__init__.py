"""Plain data that every layer shares: `keys`, `calls` and their replies, `results`, `diagnostics` and `limits`."""
