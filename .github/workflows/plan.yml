name: Reading plan

on: pull_request

permissions:
  contents: read

concurrency:
  group: reading-plan-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  plan:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      # The target's copy of the action, so that a change to differential does not plan itself.
      - uses: actions/checkout@v6
        with:
          ref: ${{ github.base_ref }}
      - uses: ./
