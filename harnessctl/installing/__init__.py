"""Setting a project up: the hooks, skill and pipelines that `init` writes, and what `doctor` tries."""
