"""CI services that say in variables alone what a job is for. The job's checkout is what is judged."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from harnessctl.forges import payload
from harnessctl.forges.interface import Event, Service
from harnessctl.records.errors import HarnessError
from harnessctl.workspace.root import Workspace

_PUSH_ACCESS = "Give the job credentials that may push to its repository."


@dataclass(frozen=True, kw_only=True)
class _Variables:
    """The names under which a service gives each fact."""

    target: str = ""
    # The first that is set counts.
    numbers: tuple[str, ...] = ()
    branch: str = ""
    tag: str = ""
    # A pull request's branch, if `branch` does not have it.
    source: str = ""

    def event(self, workspace: Workspace) -> Event | None:
        env = payload.variables()
        outside = _is_from_a_fork(env)
        if self.target in env or outside:
            number = next((name for name in self.numbers if env.get(name, "").isdecimal()), None)
            return Event(
                kind="pull",
                target=payload.branch(env, self.target) if self.target in env else None,
                number=payload.number(env, number) if number else None,
                source=env.get(self.source or self.branch, "").removeprefix("refs/heads/") or None,
                outside=outside,
                # None of them says whether a fork's job is given the secrets.
                privileged=outside,
            )
        # Azure has one variable for any ref.
        tag = env.get(self.tag, "")
        if tag.startswith("refs/tags/") or (tag and not tag.startswith("refs/")):
            return Event(kind="tag")
        return Event(kind="push", branch=payload.branch(env, self.branch)) if self.branch in env else None


def _is_from_a_fork(env: Mapping[str, str]) -> bool:
    """As Jenkins, CircleCI, Azure and Buildkite say it. The last may give one address in two forms."""
    addresses = (env.get(f"BUILDKITE_{name}") for name in ("REPO", "PULL_REQUEST_REPO"))
    names = {tuple(re.split("[/:]", each.removesuffix(".git"))[-2:]) for each in addresses if each}
    is_named = "CHANGE_FORK" in env or "CIRCLE_PR_REPONAME" in env
    return is_named or env.get("SYSTEM_PULLREQUEST_ISFORK", "").lower() == "true" or len(names) > 1


def with_flags(event: Event | None, target: str | None, number: int | None, *, tag: bool) -> Event | None:
    """The event as `ci`'s flags have it. They say what a service does not."""
    if tag and number:
        raise HarnessError("`--tag` and `--pull-request` name different events", "Pass only one of them.")
    if not (target or number or tag):
        return event
    event = event or Event(kind="push")
    name = (
        payload.branch({"--target": target}, "--target").removeprefix("origin/") if target else event.target
    )
    kind = "tag" if tag else "pull" if number else event.kind
    return replace(
        event,
        kind=kind,
        target=name,
        number=number or event.number,
        source=event.source or (event.branch if number else None),
    )


def _service(
    name: str, variable: str, run: str, names: _Variables, access: str = _PUSH_ACCESS, *, tokens: str = ""
) -> Service:
    service = Service(name=name, variable=variable, run_variable=run, event=names.event, ledger_access=access)
    return replace(service, own_variables=tokens or service.own_variables)


ANY_CI = _service("this CI", "CI", "", _Variables())
SERVICES = (
    _service(
        "Jenkins",
        "JENKINS_URL",
        "BUILD_TAG",
        _Variables(
            target="CHANGE_TARGET",
            numbers=("CHANGE_ID",),
            branch="BRANCH_NAME",
            tag="TAG_NAME",
            source="CHANGE_BRANCH",
        ),
        "Run the step inside `withCredentials([gitUsernamePassword(...)])`, with the right to push.",
        tokens="^GIT_(USERNAME|PASSWORD|ASKPASS)$",
    ),
    _service(
        "Azure Pipelines",
        "TF_BUILD",
        "BUILD_BUILDID",
        _Variables(
            target="SYSTEM_PULLREQUEST_TARGETBRANCH",
            # For a repository on GitHub, the id is not the number that people see.
            numbers=("SYSTEM_PULLREQUEST_PULLREQUESTNUMBER", "SYSTEM_PULLREQUEST_PULLREQUESTID"),
            branch="BUILD_SOURCEBRANCH",
            tag="BUILD_SOURCEBRANCH",
            source="SYSTEM_PULLREQUEST_SOURCEBRANCH",
        ),
        "Check out with `persistCredentials: true`, and let the build service push and create branches.",
        tokens="^SYSTEM_ACCESSTOKEN$",
    ),
    _service(
        "Bitbucket",
        "BITBUCKET_BUILD_NUMBER",
        "BITBUCKET_BUILD_NUMBER",
        _Variables(
            target="BITBUCKET_PR_DESTINATION_BRANCH",
            numbers=("BITBUCKET_PR_ID",),
            branch="BITBUCKET_BRANCH",
            tag="BITBUCKET_TAG",
        ),
        tokens="^BITBUCKET_.*TOKEN$",
    ),
    _service(
        "CircleCI",
        "CIRCLECI",
        "CIRCLE_BUILD_NUM",
        # It builds branches, and numbers a fork's pull request alone.
        _Variables(numbers=("CIRCLE_PR_NUMBER",), branch="CIRCLE_BRANCH", tag="CIRCLE_TAG"),
        "Give the job a deploy key with write access.",
        tokens="^CIRCLE_.*TOKEN",
    ),
    _service(
        "Buildkite",
        "BUILDKITE",
        "BUILDKITE_BUILD_NUMBER",
        _Variables(
            target="BUILDKITE_PULL_REQUEST_BASE_BRANCH",
            numbers=("BUILDKITE_PULL_REQUEST",),
            branch="BUILDKITE_BRANCH",
            tag="BUILDKITE_TAG",
        ),
        tokens="^BUILDKITE_.*TOKEN$",
    ),
    _service("TeamCity", "TEAMCITY_VERSION", "BUILD_NUMBER", _Variables()),
    _service("AWS CodeBuild", "CODEBUILD_BUILD_ID", "CODEBUILD_BUILD_ID", _Variables()),
    _service("Bamboo", "bamboo_planKey", "bamboo_buildResultKey", _Variables()),
    _service("GoCD", "GO_PIPELINE_LABEL", "GO_PIPELINE_LABEL", _Variables()),
    # Last, since most of the others set it too.
    ANY_CI,
)
