import pytest
from jsonschema import Draft202012Validator

from scripts.write_schemas import schema_files
from tests.support.schemas import FILES, SCHEMAS, assert_valid_files, validator


def test_the_published_schemas_match_the_models():
    published = {path.name: path.read_text(encoding="utf-8") for path in SCHEMAS.glob("*.json")}
    assert published == schema_files(), "Run .envs/dev/bin/python scripts/write_schemas.py"


@pytest.mark.parametrize("name", FILES)
def test_each_is_a_valid_schema(name):
    Draft202012Validator.check_schema(validator(name).schema)


@pytest.mark.parametrize(
    ("path", "text", "complaint"),
    [
        ("policy.toml", 'engin = "rules"', "'engin' was unexpected"),
        ("features/e/councils/votes-plan_council/a.json", '{"role": "a", "severity": "huge"}', "'huge'"),
        ("features/e/councils/verdict-plan_council.json", '{"verdict": "READY"}', "'digest' is a required"),
    ],
)
def test_a_wrong_file_is_caught(project, path, text, complaint):
    project.write(f".harness/{path}", text)
    with pytest.raises(AssertionError, match=complaint):
        assert_valid_files(project.root)
