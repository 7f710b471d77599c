"""Setting a project up: the hooks and skill that `init` writes, and what `doctor` tries."""
