"""The life of a finding: merged, examined, followed through edits, and fixed or waived."""
