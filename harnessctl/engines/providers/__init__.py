"""One file for each name in `EngineName`, which defines `ENGINE`, and the protocols that they speak."""
