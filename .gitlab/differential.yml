# A reading plan for each merge request. See docs/ci.md.
#
# Both jobs are in .post, which every pipeline has, and GitLab makes no pipeline for that stage alone. In any other
# stage, the plan could get a merge request pipeline to itself, and "Pipelines must succeed" would ignore your tests.
differential:
  stage: .post
  needs: [] # Start at once.
  image: python:3.13
  interruptible: true
  # A project's own default before_script would run the author's code, with the token in reach.
  inherit:
    default: [tags]
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH && $CI_OPEN_MERGE_REQUESTS
    # Opening a request starts no branch pipeline, so a branch is planned before it has one.
    - if: $CI_COMMIT_BRANCH && $CI_COMMIT_BRANCH != $CI_DEFAULT_BRANCH && $CI_COMMIT_REF_PROTECTED != "true"
  variables:
    DIFFERENTIAL_PACKAGE: git+https://github.com/OWNER/differential@COMMIT
    DIFFERENTIAL_OPTIONS: ""
  # The runner warns of a cache under .git, so the reply cache is moved there and back.
  cache:
    key: differential-$CI_COMMIT_REF_SLUG
    paths: [.differential-cache]
    when: always
  script:
    # Without -I, Python would import from the checkout, which is the author's.
    - python -I -m pip install --quiet --disable-pip-version-check "$DIFFERENTIAL_PACKAGE"
    - |
      if [ -d .differential-cache ] && [ -z "$(git ls-files .differential-cache)" ]; then
        rm -rf .git/differential/cache
        mkdir -p .git/differential
        mv .differential-cache .git/differential/cache
      fi
    - python -I -m differential ci ${GITLAB_TOKEN:+--comment} $DIFFERENTIAL_OPTIONS
  after_script:
    - rm -rf .differential-cache
    - mkdir -p .git/differential/cache
    - mv .git/differential/cache .differential-cache
  artifacts:
    when: always
    expose_as: Reading plan
    paths: [differential-plan/]
    reports:
      codequality: differential-plan/code-quality.json

# A request shows a code quality report only if its target has one to compare it with.
differential-baseline:
  stage: .post
  needs: []
  image: python:3.13
  interruptible: true
  allow_failure: true
  inherit:
    default: [tags]
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
    - if: $CI_COMMIT_BRANCH && $CI_COMMIT_REF_PROTECTED == "true"
  variables:
    GIT_STRATEGY: none
  script:
    - echo '[]' > differential-baseline.json
  artifacts:
    expire_in: never
    reports:
      codequality: differential-baseline.json
