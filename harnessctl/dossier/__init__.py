"""What reviewers see of the documents and the change, their tools, and finding what they quote."""
