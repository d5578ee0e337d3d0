name: Reading plan comment

# A fork's own run cannot comment. This one is the default branch's, and only reads the request's commits.
on:
  workflow_run:
    workflows: [Reading plan]
    types: [completed]

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: plan-comment-${{ github.event.workflow_run.head_repository.id }}-${{ github.event.workflow_run.head_branch }}

jobs:
  comment:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v6
      - uses: ./
        with:
          comment: true
