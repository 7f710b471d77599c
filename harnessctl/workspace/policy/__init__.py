"""`.harness/policy.toml`: its keys, reading it, and comparing two versions of it."""
