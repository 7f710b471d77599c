"""`harnessctl ci`: which councils a CI event calls for, and publishing what they said."""
