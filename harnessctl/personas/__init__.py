"""Persona advisors: their files, the registry and distilling."""
