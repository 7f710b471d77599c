"""The documents that a council is given: the epic, rules, decisions and test results."""
