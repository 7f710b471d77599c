"""`ci` as a real process in a shallow checkout, against a GitHub on loopback."""

from contextlib import contextmanager

from benchmarks.bench import Bench
from harnessctl.records.errors import ExitCode
from tests.support.pipeline import Pipeline
from tests.support.project import Project, Result


class _Checkout(Project):
    """Runs the installed command, and keeps its figures."""

    def __init__(self, root, server, code):
        super().__init__(root)
        self._server, self._code = server, code
        self.figures = None

    def run(self, *argv, env):
        self.figures = Bench(self, self._server).run(*argv, env=env, code=self._code)
        return Result(self._code, self.figures.out, self.figures.err)


class _MeasuredPipeline(Pipeline):
    def __init__(self, folder, server):
        super().__init__(Project.create(folder), folder.parent)
        self.server = server
        # What the next jobs must exit with.
        self.code = ExitCode.PASSED

    def checkout(self, ref):
        checkout, number = super().checkout(ref)
        return _Checkout(checkout.root, self.server, self.code), number


@contextmanager
def hosted(folder, server):
    pipeline = _MeasuredPipeline(folder, server)
    with pipeline.forge:
        yield pipeline
