"""What `init` writes outside `.harness/`: hooks, a skill and pipelines."""
