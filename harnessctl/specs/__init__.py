"""Readers that turn each spec format into a Plan."""
