"""CI services and forges: what event started a job, and the comments of a pull request."""
