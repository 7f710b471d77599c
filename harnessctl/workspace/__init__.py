"""The repository and its `.harness/` folder."""
