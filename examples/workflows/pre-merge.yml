on:
  pull_request:
    types: [opened, synchronize, reopened, ready_for_review, edited] # `edited`: the base branch can be changed
  merge_group:
  push:
    branches: [main] # Your default branch. Only a cache saved there reaches new pull requests.
concurrency: harness-${{ github.ref }}
permissions: {}
jobs:
  harness:
    runs-on: ubuntu-latest
    environment: { name: review, deployment: false }
    permissions: { contents: write, pull-requests: write } # to push the ledger, and to comment
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: { persist-credentials: false }
      - uses: YOUR-ORG/harnessctl@0000000000000000000000000000000000000000 # placeholder: your copy and its commit
        with:
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
