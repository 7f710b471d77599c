"""Benchmarks of the installed command against a scripted model. See docs/performance.md."""
