"""What a file is for, going by the naming habits of many languages."""

import re
from functools import cache

_TEST_FOLDER = re.compile(
    r"(?:^|/)(?:[\w.-]*[_.-])?(?:tests?|testing|testsuite|specs?|__tests__|e2e|t)(?:[_-][\w-]*)?/",
    re.IGNORECASE,
)
# Without the names that production code has too, such as `specs/` and `snapshot/`.
_SURE_TEST_FOLDER = re.compile(
    r"(?:^|/)(?:(?:[\w.-]*[_.-])?tests?(?:[_-][\w-]*)?|testsuite|testdata|__tests__|spec|e2e|fixtures)/",
    re.IGNORECASE,
)
_TEST_FILE = re.compile(
    r"(?:^|/)(?:(?:test_[^/]*|tests?|conftest)|[^/]*(?:[_.-](?:tests?|spec|unittest)|[a-z0-9](?:Tests?|Spec|IT)))"
    r"\.(?:pyx?|[cm]?[jt]sx?|vue|svelte|go|rs|rb|java|kts?|scala|groovy|cs|php|swift|dart|exs?"
    r"|c|cc|cpp|cxx|cu|h|hpp|mm?|lua|sh|bash|zig)$"
)
_FIXTURE_FOLDER = re.compile(
    r"(?:^|/)(?:__snapshots__|fuzz/corpus"
    r"|_*(?:[\w.-]*[_-])?(?:fixtures?|test[_-]?(?:data|cases|files)|goldens?|mocks?|cassettes)_*)/",
    re.IGNORECASE,
)
# Production code has these names too, so they count only below a test folder.
_TEST_DATA_FOLDER = re.compile(
    r"/(?:data|cases|resources|files|inputs?|samples?|assets|[\w.-]*(?:snapshots?|corpus|baselines))/",
    re.IGNORECASE,
)
_DOCS_FOLDER = re.compile(
    r"(?:^|/)(?:docs?|documentation|examples?|samples?|demos?|tutorials?)/", re.IGNORECASE
)
_DOCS_FILE = re.compile(r"\.(?:mdx?|markdown|rst|adoc|example|sample)$|(?:^|/)readme[^/]*$", re.IGNORECASE)
# Below one of these a folder is named for a package or a route, as in `com/example/` and `app/docs/`.
# A monorepo's projects may have the same names.
_SOURCE = re.compile(
    r"(?:^|(?<=/))(?:src|(?<!packages/)(?<!services/)(?<!apps/)(?<!libs/)"
    r"(?:app|lib|pkg|internal|cmd|routes|pages))/.*",
    re.IGNORECASE | re.DOTALL,
)


def is_test_file(path: str) -> bool:
    """Source code that is named as a test."""
    return bool(_TEST_FILE.search(path)) and not is_fixture(path)


def is_fixture(path: str) -> bool:
    """Data for tests, which may be wrong on purpose."""
    folder = _TEST_FOLDER.search(path)
    return bool(_FIXTURE_FOLDER.search(path) or (folder and _TEST_DATA_FOLDER.search(path, folder.end() - 1)))


@cache
def is_test(path: str) -> bool:
    """A test, or a helper or data that only tests use."""
    return bool(_SURE_TEST_FOLDER.search(path) or _TEST_FILE.search(path))


def may_be_test(path: str) -> bool:
    return is_test(path) or bool(_TEST_FOLDER.search(path)) or is_fixture(path)


def is_documentation(path: str) -> bool:
    return bool(_DOCS_FILE.search(path) or _DOCS_FOLDER.search(_SOURCE.sub("", path)))


def is_illustration(path: str) -> bool:
    """Tests and documentation, where checks go easy on what may be wrong on purpose."""
    in_test_folder = "/testing/" in path.lower() or _TEST_FOLDER.search(_SOURCE.sub("", path))
    return bool(in_test_folder) or is_test(path) or is_fixture(path) or is_documentation(path)
