"""What a command judges and by what standard, worked out once from its flags and the CI event."""
