name: gate
on:
  pull_request:
    types: [opened, synchronize, reopened, ready_for_review, edited] # `edited`: the base branch can be changed
  merge_group:
concurrency: harness-${{ github.ref }}
permissions: {}
jobs:
  harness:
    runs-on: ubuntu-latest
    environment: { name: review, deployment: false }
    timeout-minutes: 20
    permissions: { contents: write, pull-requests: write } # to push the ledger, and to comment
    steps:
      # The base's harnessctl judges the change, so that a change cannot rewrite its own judge.
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
          persist-credentials: false
      - uses: ./
        with:
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
