"""The job that a comment starts on GitHub. Elsewhere the next pipeline reads the comments."""

from contextlib import suppress

from harnessctl.ci.commands import command_in
from harnessctl.ci.job import Job, Settings
from harnessctl.ci.threads import FindingThreads
from harnessctl.forges import github
from harnessctl.forges.interface import Comment
from harnessctl.records.errors import HarnessError
from harnessctl.reports.markdown_text import text


def obey_on_github(number: int, comment: Comment, settings: Settings, workflow: str | None) -> str:
    """Records the decision, then runs the required check again so that it shows the result."""
    api = github.GitHub()
    thread, by = github.PullRequest(api, number), comment.by
    if not (command := command_in(comment, FindingThreads(thread, settings.name))):
        return ""
    if not thread.can_write(by):
        if command.replies_to:
            return ""
        raise HarnessError(f"{by} has no write access, so the command was ignored")
    try:
        event = api.pull(number)
        job = Job(github.SERVICE, event, settings)
        if not (done := job.obey(command)):
            return ""
        # The job of a fork's pull request has no key and cannot write, so this one does its work.
        if event.outside:
            job.publish(job.judge())
        try:
            api.run_again(workflow or github.own_workflow(), str(event.head))
        except HarnessError as error:
            cause = f"That is on record, but the check was not run again: {error.cause}"
            raise HarnessError(cause, f"{error.remedy} Then re-run the check by hand.") from error
    except HarnessError as error:
        with suppress(HarnessError):
            thread.write(f"harnessctl, to {text(by)}: {text(str(error))}")
        raise
    return done
