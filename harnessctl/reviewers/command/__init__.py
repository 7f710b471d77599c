"""A seat that is a program."""
