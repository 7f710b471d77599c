# For .gitlab-ci.yml. Set ANTHROPIC_API_KEY and HARNESS_GITLAB_TOKEN as masked variables. See docs/guides/pull-requests.md.

# Only the merge request's pipeline gates a merge. These rules bring your other jobs into it, so that they
# still do. A job with `rules` or `only` of its own must allow merge requests there as well.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH && $CI_COMMIT_BRANCH != $CI_DEFAULT_BRANCH && $CI_OPEN_MERGE_REQUESTS && $CI_PIPELINE_SOURCE == "push"
      when: never
    - when: always

harness:
  stage: test
  image: python:3.13
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    # The Code Quality widget compares with this branch's report.
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $CI_PIPELINE_SOURCE == "push"
    - if: $CI_COMMIT_TAG
  variables:
    # A placeholder: put your copy of harnessctl and its commit here.
    HARNESSCTL_SOURCE: git+https://gitlab.example.com/YOUR-ORG/harnessctl.git@COMMIT
  before_script:
    - python -I -m pip install --quiet "$HARNESSCTL_SOURCE"
  script:
    # The token pushes the ledger. Without it the job's own does, if the project allows that.
    - |
      if [ -n "$HARNESS_GITLAB_TOKEN" ]; then
        url="$CI_SERVER_PROTOCOL://harnessctl@${CI_PROJECT_URL#*://}.git"
        export GIT_CONFIG_COUNT=2 \
          GIT_CONFIG_KEY_0="url.$url.pushInsteadOf" GIT_CONFIG_VALUE_0="$(git config remote.origin.url)" \
          GIT_CONFIG_KEY_1="credential.$url.helper" \
          GIT_CONFIG_VALUE_1='!f() { echo "password=$HARNESS_GITLAB_TOKEN"; }; f'
      fi
    # A commit could put its own reports in this folder.
    - rm -rf harness-reports
    - harnessctl ci --report-dir harness-reports
  # No cache: GitLab keeps one inside the checkout, where a commit could plant a reply.
  artifacts:
    when: always
    paths: [harness-reports/]
    reports:
      codequality: harness-reports/codequality.json
      junit: harness-reports/junit.xml
