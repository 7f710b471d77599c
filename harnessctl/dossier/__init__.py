"""What reviewers see: the spec, tasks, receipts and the git change."""
