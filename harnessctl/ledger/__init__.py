"""The append-only record of runs, findings and the decisions of people."""
