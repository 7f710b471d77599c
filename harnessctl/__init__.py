"""A stage gate for CI: a council of checks and language models that fails closed."""
