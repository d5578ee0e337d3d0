- id: differential
  name: differential
  description: Print the reading plan of what is staged. Its notices do not stop the commit.
  language: python
  entry: differential plan --staged
  args: [--backend, local]
  pass_filenames: false
  always_run: true
  verbose: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
