"""Benchmarks of the installed command against a scripted model. See README.md."""
