import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harnessctl.personas.header import with_version
from harnessctl.personas.parsing import parse_persona
from harnessctl.personas.quality import check_quality
from harnessctl.records.errors import HarnessError
from tests.support.advisors import MAINTAINER

CHINESE = """\
---
name: editor-perspective
description: |
  编辑的思维方式。当用户提到编辑时使用。
---
# 老·编辑 · 思维操作系统

## 🧠 三个核心心智模型（3个）
### 模型一：删减
**一句话**：能删的都删。
**来源证据**：退稿信
**应用方式**：先删一半
**局限性**：诗歌除外
### 模型②: 读者
**一句话：** 替读者读。

## 决策启发法
### 1. 先读结尾
结尾不好就重写。
### 2. 隔夜再看
- 应用场景：定稿
- 案例：序言

## 价值观与反模式
### 内在张力
- 简洁与完整

## 诚实边界
### 能做什么
- 修改文章
- 起标题
### 不能做什么
- 代写
- 核实事实

**调研时间**：2026年4月6日
"""
PROSE = """\
# The Archivist
## Core Thinking Frameworks
**Provenance first**
A record means little without the story of who kept it.

**Use before order**
Arrange what people ask for before what they do not.

**Copies fail together**
Two copies in one building are one copy.
## Honesty Boundaries
Speaks about paper and its care.

Defers on digital formats of every kind.

Knows nothing that happened after retiring.
"""


def statuses(text):
    return {result.name: result.status for result in check_quality(parse_persona(text, "x"))}


def test_the_template_is_read_in_full():
    persona = parse_persona(MAINTAINER, "x")
    first = persona.mental_models[0]
    assert (persona.name, persona.aliases) == ("The Maintainer", ["keeper", "维护者"])
    assert [model.name for model in persona.mental_models] == ["Reversibility", "One owner", "Boring tools"]
    assert first.evidence.endswith("kept the old index for a week.")
    assert (first.application, first.limits) == (
        "Ask how the change is undone.",
        "Some messages cannot be unsent.",
    )
    assert list(map(len, (persona.heuristics, persona.boundaries, persona.tensions))) == [2, 3, 2]
    assert "## Favourite Teas\n\nSmoked ones." in persona.voice()


def test_a_chinese_skill_is_read():
    persona = parse_persona(CHINESE, "x")
    assert (persona.name, persona.summary, persona.updated) == ("老·编辑", "编辑的思维方式。", "2026-04-06")
    assert [(m.name, m.summary) for m in persona.mental_models] == [
        ("删减", "能删的都删。"),
        ("读者", "替读者读。"),
    ]
    assert [item[:4] for item in persona.heuristics] == ["先读结尾", "隔夜再看"]
    assert (persona.boundaries, persona.tensions) == (["代写", "核实事实"], ["简洁与完整"])


def test_models_may_be_bold_lines_and_boundaries_prose():
    persona = parse_persona(PROSE, "x")
    assert [model.name for model in persona.mental_models][1] == "Use before order"
    assert (len(persona.mental_models), len(persona.boundaries)) == (3, 3)


@pytest.mark.parametrize(
    "retype",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n- ", "\n* ").replace("\n1. ", "\n1) "),
        lambda text: text.replace("## Core Mental Models", "## 4. CORE MENTAL MODELS ##"),
        lambda text: text.replace("\n#", "\n##"),
        lambda text: text.replace("\n##", "\n#"),
        lambda text: text.replace("**:", ":**"),
        lambda text: text.replace("Core Mental Models", "How I See Things"),
        lambda text: text.replace("\n", " \n"),
        lambda text: "# Notes\n\n" + text,
        lambda text: text + "\n```\n## Mental Models\n### Model 9: An example\n```\n",
    ],
)
def test_layout_does_not_change_what_is_found(retype):
    clean, persona = parse_persona(MAINTAINER, "x"), parse_persona(retype(MAINTAINER), "x")
    assert persona.name == clean.name
    assert [(m.name, m.limits) for m in persona.mental_models] == [
        (m.name, m.limits) for m in clean.mental_models
    ]
    assert (len(persona.heuristics), persona.boundaries) == (2, clean.boundaries)
    assert set(statuses(retype(MAINTAINER)).values()) == {"pass"}


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        ("---\nname: a\nrole: b: c\n---\n", "not valid at line 3"),
        ("---\nname: a\n", "no closing"),
        ("---\n- a\n---\n", "key: value"),
        ("---\nschema_version: 2\n---\n", "schema_version 2"),
        ("---\nname: " + "[" * 600 + "\n---\n", "not valid"),
    ],
    ids=range(5),
)
def test_a_malformed_header_names_its_cause(header, cause):
    with pytest.raises(HarnessError, match=cause):
        parse_persona(header + "# A\n", "x")


def test_header_values_stay_text():
    persona = parse_persona("---\nname: !!python/name:os.getcwd No\naliases: [1984, {a: b}]\n---\n", "x")
    assert (persona.name, persona.aliases) == ("No", ["1984"])


def test_the_version_is_added_once():
    assert with_version(with_version(MAINTAINER)) == MAINTAINER.replace(
        "---\n", "---\nschema_version: 1\n", 1
    )


def test_keywords_without_content_fail():
    hollow = "## Mental Models\n" + "### Model 1\nlimits\n" * 3 + "## Boundaries\n- a\n- b\n- c"
    assert statuses(hollow)["mental models"] == statuses(hollow)["boundaries"] == "fail"


def test_what_prose_hides_is_unknown():
    assert statuses(PROSE)["limits"] == statuses(PROSE)["primary sources"] == "unknown"
    assert "fail" not in statuses(PROSE).values()


@pytest.mark.parametrize(
    ("removed", "check"),
    [
        ("**Limitations**: Logs have many writers.\n", "limits"),
        ("**Evidence**: Chose files over a queue.\n", "evidence"),
        ("- Speed against care in an outage\n", "tensions"),
        ("- Design notes\n", "primary sources"),
        ("### Step 2: Research\n", "protocol"),
        ("1. Knows little about user interfaces.\n2. Drawn from written reviews only.\n", "boundaries"),
    ],
)
def test_a_missing_part_fails_its_own_check(removed, check):
    results = statuses(MAINTAINER.replace(removed, ""))
    assert {name: status for name, status in results.items() if status != "pass"} == {check: "fail"}


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(
    st.lists(st.sampled_from((MAINTAINER + CHINESE + "```\n|-|\n| a |").split("\n")) | st.text(max_size=8))
)
def test_any_text_is_read_or_refused(lines):
    try:
        persona = parse_persona("\n".join(lines), "x")
    except HarnessError as error:
        assert "header" in error.cause
    else:
        assert persona.name
        assert len(check_quality(persona)) == 8
        assert all(model.name in persona.lens() for model in persona.mental_models)
