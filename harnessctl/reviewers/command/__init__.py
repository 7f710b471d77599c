"""What a command seat needs: its files, and reading what it prints."""
