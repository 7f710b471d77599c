"""The kinds of reviewer. Each turns a dossier into a vote."""
