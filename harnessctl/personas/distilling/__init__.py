"""From source material to a persona whose quotations are checked."""
