# A reading plan for each merge request. See docs/ci.md.
differential:
  image: python:3.13
  needs: []
  interruptible: true
  # A project's own default before_script would run the author's code, with the token in reach.
  inherit:
    default: [tags]
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    DIFFERENTIAL_PACKAGE: git+https://github.com/OWNER/differential@v0.1.0
    DIFFERENTIAL_OPTIONS: ""
  cache:
    key: differential-$CI_MERGE_REQUEST_IID
    paths: [.git/differential/cache]
    when: always
  script:
    # Without -I, Python would import from the checkout, which is the author's.
    - python -I -m pip install --quiet --disable-pip-version-check "$DIFFERENTIAL_PACKAGE"
    - python -I -m differential ci ${GITLAB_TOKEN:+--comment} $DIFFERENTIAL_OPTIONS
  artifacts:
    when: always
    expose_as: Reading plan
    paths: [differential-plan/]
    reports:
      codequality: differential-plan/code-quality.json
