# Use instead of pre-merge.yml to review every fork's pull request with no comment needed.
# A maintainer approves each run: give the `fork-review` environment required reviewers, and put the secret
# FORK_REVIEW_API_KEY there alone. GitHub creates a missing environment unprotected, and it then has no key.
name: harness
on: # zizmor: ignore[dangerous-triggers] The fork's commits are read as objects; none of its code runs.
  pull_request_target:
    types: [opened, synchronize, reopened, ready_for_review, edited] # `edited`: the base branch can be changed
  merge_group:
  push:
    branches: [main] # Your default branch. Only a cache saved there reaches new pull requests.
concurrency:
  group: harness-${{ github.event.pull_request.number || github.ref }}
  cancel-in-progress: true # A run that waits for approval must not hold up a newer one.
permissions: {}
jobs:
  harness:
    runs-on: ubuntu-latest
    environment: ${{ github.event.pull_request && github.event.pull_request.head.repo.full_name != github.repository && 'fork-review' || 'review' }}
    permissions: { contents: write, pull-requests: write } # to push the ledger, and to comment
    steps:
      # Give this step no `ref`, and add no step that builds or tests the pull request.
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: { persist-credentials: false }
      - uses: YOUR-ORG/harnessctl@0000000000000000000000000000000000000000 # placeholder: your copy and its commit
        with:
          anthropic-api-key: ${{ (!github.event.pull_request || github.event.pull_request.head.repo.full_name == github.repository) && secrets.ANTHROPIC_API_KEY || secrets.FORK_REVIEW_API_KEY }}
