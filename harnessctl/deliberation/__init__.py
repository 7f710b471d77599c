"""Members and advisors debate a question in three rounds, and the result goes on record."""
