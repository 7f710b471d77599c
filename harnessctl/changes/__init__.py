"""A git change: which files differ, how, and which of them need no reader."""
