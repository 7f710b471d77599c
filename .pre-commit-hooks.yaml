# They always run, because pre-commit sees no files in a commit that only deletes.
- id: harnessctl
  name: harnessctl review
  description: Have a council of checks and models review the staged change.
  entry: harnessctl review --staged --allow-empty
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
- id: harnessctl-rules
  name: harnessctl review (checks alone)
  description: Run the deterministic checks on the staged change. No key and no network are needed.
  entry: harnessctl review --staged --allow-empty --engine rules
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
- id: harnessctl-push
  name: harnessctl pre-push
  description: Have a council of checks and models review the branch that is being pushed.
  entry: harnessctl hook pre-push
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-push]
  minimum_pre_commit_version: "3.2.0"
