"""The values that every layer shares. Nothing here imports from the layers above."""
