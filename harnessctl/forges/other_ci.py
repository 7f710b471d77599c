"""CI services that say in variables alone what a job is for. The job's checkout is what is judged."""

import re
from collections.abc import Mapping
from functools import partial

from harnessctl.forges import payload
from harnessctl.forges.interface import Event, Service
from harnessctl.workspace.root import Workspace

_PUSH_ACCESS = "Give the job credentials that may push to its repository."


def _event(target: str, number: str, tag: str, workspace: Workspace) -> Event | None:
    """Each argument but the last is the name of a variable."""
    env = payload.variables()
    outside = _is_from_a_fork(env)
    if target in env or outside:
        known = env.get(number, "").isdecimal()
        return Event(
            kind="pull",
            target=payload.branch(env, target) if target in env else None,
            number=payload.number(env, number) if known else None,
            outside=outside,
        )
    # Azure has one variable for any ref.
    is_tag = tag in env and (not env[tag].startswith("refs/") or env[tag].startswith("refs/tags/"))
    return Event(kind="tag") if is_tag else None


def _is_from_a_fork(env: Mapping[str, str]) -> bool:
    """As Jenkins, CircleCI, Azure and Buildkite say it. The last may give one address in two forms."""
    addresses = (env.get(f"BUILDKITE_{name}") for name in ("REPO", "PULL_REQUEST_REPO"))
    names = {tuple(re.split("[/:]", each.removesuffix(".git"))[-2:]) for each in addresses if each}
    is_named = "CHANGE_FORK" in env or "CIRCLE_PR_REPONAME" in env
    return is_named or env.get("SYSTEM_PULLREQUEST_ISFORK", "").lower() == "true" or len(names) > 1


def _service(
    name: str, variable: str, target: str = "", number: str = "", tag: str = "", access: str = _PUSH_ACCESS
) -> Service:
    return Service(
        name=name, variable=variable, event=partial(_event, target, number, tag), ledger_access=access
    )


SERVICES = (
    _service(
        "Jenkins",
        "JENKINS_URL",
        "CHANGE_TARGET",
        "CHANGE_ID",
        "TAG_NAME",
        "Run the step inside `withCredentials([gitUsernamePassword(...)])`, with the right to push.",
    ),
    _service(
        "Azure Pipelines",
        "TF_BUILD",
        "SYSTEM_PULLREQUEST_TARGETBRANCH",
        "SYSTEM_PULLREQUEST_PULLREQUESTID",
        "BUILD_SOURCEBRANCH",
        "Check out with `persistCredentials: true`, and let the build service push and create branches.",
    ),
    _service(
        "Bitbucket",
        "BITBUCKET_BUILD_NUMBER",
        "BITBUCKET_PR_DESTINATION_BRANCH",
        "BITBUCKET_PR_ID",
        "BITBUCKET_TAG",
    ),
    _service("CircleCI", "CIRCLECI", tag="CIRCLE_TAG", access="Give the job a deploy key with write access."),
    _service(
        "Buildkite",
        "BUILDKITE",
        "BUILDKITE_PULL_REQUEST_BASE_BRANCH",
        "BUILDKITE_PULL_REQUEST",
        "BUILDKITE_TAG",
    ),
    _service("TeamCity", "TEAMCITY_VERSION"),
    _service("AWS CodeBuild", "CODEBUILD_BUILD_ID"),
    _service("Bamboo", "bamboo_planKey"),
    _service("GoCD", "GO_PIPELINE_LABEL"),
    # Last, since most of the others set it too.
    _service("this CI", "CI"),
)
