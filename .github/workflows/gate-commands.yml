name: gate commands
on:
  issue_comment:
    types: [created]
  pull_request_review_comment:
    types: [created]
permissions: {}
jobs:
  command:
    # This only saves starting a runner. harnessctl itself checks for write access.
    # A reply in a finding's thread disputes it. On a fork that event has no secrets, so use the command.
    if: >-
      github.event.issue.pull_request && startsWith(github.event.comment.body, '/harness')
      || github.event.comment.in_reply_to_id && github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    environment: { name: review, deployment: false }
    permissions:
      actions: write # to run the required check again
      contents: write # to push the ledger
      pull-requests: write
    steps:
      # The default branch. The pull request's commits are fetched as objects and never checked out.
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ github.event.repository.default_branch }}
          persist-credentials: false
      - uses: ./
        with:
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          workflow: gate.yml
