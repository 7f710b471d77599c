import pytest

from harnessctl.junit.reading import read_reports
from harnessctl.records.errors import HarnessError
from harnessctl.workspace.files import DiskFiles
from harnessctl.workspace.root import Workspace

PASSING = '<testsuite name="web"><testcase classname="cart.Totals" name="sum">{}</testcase></testsuite>'
OTHER_FORMATS = {
    "nunit.xml": '<test-run><test-suite result="Failed"><failure><message>A child</message></failure>'
    '<test-case name="a" classname="N.C" fullname="N.C.a" result="Failed">'
    "<failure><message>Off by one</message></failure></test-case>"
    '<test-case name="b" fullname="N.C.b" result="Passed"/>'
    '<test-case name="c" fullname="N.C.c" result="Inconclusive"/></test-suite></test-run>',
    "nunit2.xml": '<test-results><test-suite><results><test-case name="N.C.a" result="Error" success="False">'
    '<failure><message>Off by one</message></failure></test-case><test-case name="N.C.b" success="True"/>'
    '<test-case name="N.C.c" result="Inconclusive" success="False"/></results></test-suite></test-results>',
    "xunit.results": '<?xml version="1.0"?>\n<assemblies><assembly><collection name="all">'
    '<test name="N.C.a" result="Fail"><failure><message>Off by one</message></failure></test>'
    '<test name="N.C.b" result="Pass"/><test name="N.C.c" result="Skip"/>'
    "</collection></assembly></assemblies>",
    "run.TRX": '<TestRun xmlns="urn:trx"><Results><UnitTestResult testId="1" testName="a" outcome="Timeout">'
    "<Output><ErrorInfo><Message>Off by one</Message></ErrorInfo></Output></UnitTestResult>"
    '<UnitTestResult testId="1" testName="N.C.b" outcome="Passed"/>'
    '<UnitTestResult testName="N.C.c" outcome="NotExecuted"/></Results><TestDefinitions>'
    '<UnitTest id="1"><TestMethod className="N.C, Shop"/></UnitTest></TestDefinitions></TestRun>',
}


class NoSecrets:
    def mask(self, text):
        return text


@pytest.fixture
def read(tmp_path):
    def read(files):
        for name, content in files.items():
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        workspace = Workspace(tmp_path, ".harness", DiskFiles(tmp_path), False, tmp_path)
        return read_reports([tmp_path], workspace, NoSecrets())

    return read


@pytest.mark.parametrize("name", OTHER_FORMATS)
def test_dotnet_reports_are_read(read, name):
    reports = read({name: OTHER_FORMATS[name]})
    assert [(test.name, test.status, test.message) for test in reports.tests] == [
        ("N.C.a", "failed", "Off by one"),
        ("N.C.b", "passed", ""),
        ("N.C.c", "skipped", ""),
    ]
    assert reports.passed == {"N.C.b"}


@pytest.mark.parametrize(
    "text",
    [
        '<TestRun><ResultSummary outcome="Aborted"/></TestRun>',
        '<assemblies><assembly errors="1"><test name="a" result="Pass"/></assembly></assemblies>',
        '<test-run result="Failed"><test-case name="a" result="Passed"/></test-run>',
    ],
)
def test_a_run_that_failed_outside_any_test_fails(read, text):
    assert read({"run.xml": text}).tests[0].status == "failed"


@pytest.mark.parametrize(
    "data",
    [
        PASSING.format("<system-out><![CDATA[\x1b[32mok\x1b[0m\x00\x08]]></system-out>").encode(),
        PASSING.format("<system-out>&#x1B;[32mok&#27;[K&#0;&#xD83D;</system-out>").encode("utf-16"),
        PASSING.format("<system-out>caf\xe9</system-out>").encode("latin-1"),
        f'\n<?xml version="1.0" encoding="utf-16"?>{PASSING}'.encode(),
        PASSING.replace("sum", "\x1b[1msum\x1b[0m").encode(),
    ],
)
def test_untidy_output_is_harmless(read, data):
    assert [(test.name, test.status) for test in read({"a.xml": data}).tests] == [
        ("cart.Totals.sum", "passed")
    ]


def test_a_declared_encoding_is_used(read):
    text = '<?xml version="1.0" encoding="Shift_JIS"?>' + PASSING.replace("sum", "合計")
    assert read({"a.xml": text.encode("shift_jis")}).tests[0].name == "cart.Totals.合計"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("testng-results.xml", '<testng-results><test-method status="FAIL"/></testng-results>'),
        ("jest.json", '{"numFailedTests": 2}'),
        ("go.jsonl", '{"Action":"run"}\n{"Action":"fail","Test":"TestSum"}\n'),
        ("unit.tap", "1..2\nok 1\nnot ok 2 - sum\n"),
        ("cut.tap", "1..2\nok 1\nBail out!\n"),
        ("cppunit.xml", "<TestRun><Statistics><Failures>1</Failures></Statistics></TestRun>"),
        ("catch.xml", '<Catch2TestRun><OverallResult success="false"/></Catch2TestRun>'),
        ("playwright.json", '{"stats": {"unexpected": 1}}'),
    ],
)
def test_a_failure_in_an_unread_format_is_refused_by_name(read, name, text):
    with pytest.raises(HarnessError, match=f"{name}: The file reports a failure"):
        read({"web.xml": PASSING, name: text})
    assert read({"web.xml": PASSING.format("<failure/>")}).tests[0].status == "failed"


def test_other_files_are_named_and_passed_over(read):
    others = {
        "coverage.xml": '<!DOCTYPE coverage SYSTEM "c.dtd"><coverage><method name="fail"/></coverage>',
        "jest.json": '{"numFailedTests": 0}',
        "run.log": 'status="failed" is what the test expects',
        "shot.png": b"\x89PNG\xff",
    }
    [notice] = read({"web.xml": PASSING} | others).notices
    assert notice.endswith(", ".join(others))


def test_linked_folders_are_searched_once(read, tmp_path, tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("logs")
    (elsewhere / "a.xml").write_text(PASSING)
    (tmp_path / "logs").symlink_to(elsewhere)
    (elsewhere / "loop").symlink_to(tmp_path)
    assert read({}).files == [tmp_path / "logs/a.xml"]


@pytest.mark.parametrize(
    "broken",
    [
        '<testsuite name="web"><testcase name="cart" classname="cart"><error/></testcase></testsuite>',
        '<testsuite name="web"><error message="No database"/></testsuite>',
        '<testsuite name="web" errors="1"/>',
    ],
)
def test_a_suite_that_could_not_load_is_later_seen_to_pass(read, broken):
    [failed] = read({"a.xml": broken}).tests
    assert failed.name not in read({"a.xml": PASSING.format("<skipped/>")}).passed
    assert failed.name in read({"a.xml": PASSING}).passed


def test_a_status_that_is_not_understood_is_no_pass(read):
    assert read({"a.xml": PASSING.replace('name="sum"', 'name="sum" status="untested"')}).passed == set()
