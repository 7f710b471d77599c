"""The author's loop: `next`, and the hooks that send a coding agent back to its blockers."""
