"""GitHub and GitLab: an event in, comments out."""
