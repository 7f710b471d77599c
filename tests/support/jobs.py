"""Short ways to commit, and to start a job other than the pull request's own."""

MAIN = "refs/heads/main"


def pushed(pipeline, ref, *flags, before="0" * 40):
    payload = {"ref": ref, "before": before, "repository": {"default_branch": "main"}}
    return pipeline.job("push", payload, ref, flags).code


def commit(project, **files):
    for name, text in files.items():
        project.write(f"{name}.py", text)
    return project.commit()


def in_another(pipeline, number, *flags):
    return pipeline.check(*flags, pull=pipeline.pull() | {"number": number}).code


def gitlab_job(pipeline, *flags, ref="totals", **variables):
    checkout, _ = pipeline.checkout(ref)
    env = {
        "GITLAB_CI": "true",
        "CI_API_V4_URL": f"{pipeline.forge.url}/api/v4",
        "CI_PROJECT_DIR": str(checkout.root),
        "CI_COMMIT_SHA": pipeline.project.git("rev-parse", ref),
        "CI_MERGE_REQUEST_IID": "7",
        "CI_MERGE_REQUEST_PROJECT_ID": "1",
        "CI_MERGE_REQUEST_DIFF_BASE_SHA": pipeline.project.git("rev-parse", "main"),
        "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA": "",
        "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main",
        "HARNESS_GITLAB_TOKEN": "loopback-write",
    }
    result = checkout.run("ci", "--report-dir", "harness-reports", *flags, env=env | variables)
    return result.code, checkout, " ".join(result.out.split())
