name: gate commands
on:
  issue_comment:
    types: [created]
permissions: {}
jobs:
  command:
    # This only saves starting a runner. harnessctl itself checks for write access.
    if: github.event.issue.pull_request && startsWith(github.event.comment.body, '/harness')
    runs-on: ubuntu-latest
    environment: { name: review, deployment: false }
    permissions:
      actions: write # to run the required check again
      contents: write # to push the ledger
      pull-requests: write
    steps:
      # The default branch. The pull request's commits are fetched as objects and never checked out.
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: { persist-credentials: false }
      - uses: ./
        with:
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          workflow: gate.yml
