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
