# Set ANTHROPIC_API_KEY and HARNESS_GITLAB_TOKEN as masked CI/CD variables. See docs/gitlab.md.
harness:
  stage: test
  image: python:3.13
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_TAG
  variables:
    # A placeholder: put your copy of harnessctl and its commit here.
    HARNESSCTL_SOURCE: git+https://gitlab.example.com/YOUR-ORG/harnessctl.git@COMMIT
  before_script:
    - python -I -m pip install --quiet "$HARNESSCTL_SOURCE"
  script:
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
