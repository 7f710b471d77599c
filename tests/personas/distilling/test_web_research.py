import pytest

from harnessctl.personas.distilling.web import is_banned
from tests.support.distilling import FALSE, NOTES, SAID, asked, note, script, written
from tests.support.model_server import Block


def fetched(pages):
    blocks = []
    for number, (url, text) in enumerate(pages.items()):
        page = {"type": "document", "title": "Page", "source": {"type": "text", "data": text}}
        result = {"type": "web_fetch_result", "url": url, "content": page}
        blocks += [
            Block({"type": "server_tool_use", "id": f"srv_{number}", "name": "web_fetch", "input": {}}),
            Block({"type": "web_fetch_tool_result", "tool_use_id": f"srv_{number}", "content": result}),
        ]
    return [*blocks, f"They also said {FALSE}."]


def test_a_banned_page_is_neither_read_nor_quoted(project, model):
    pages = {"https://example.org/essay": NOTES, "https://zhuanlan.zhihu.com/p/1": FALSE}
    model.respond = script(search=fetched(pages), notes={"notes": [*map(note, SAID), note(FALSE)]})
    assert project.run("advisor", "distill", "Maintainer", "--web", "--yes").code == 0
    assert len(asked(model, "search")) == 6
    assert "zhihu.com" in asked(model, "search")[0].body["tools"][0]["blocked_domains"]
    assert not any(FALSE in seen.text for seen in model.requests)
    assert "https://example.org/essay (searched)" in written(project)["persona.md"]


def test_local_first_searches_only_the_gaps_and_retries_a_core_one(model, distil):
    def gaps(seen):
        return ("dimension: timeline" in seen.task or "dimension: conv" in seen.task) and {"notes": []}

    model.respond = script(notes=gaps, search=fetched({}))
    assert distil("--web", "--json").json["missing"] == ["02-conversations.md", "06-timeline.md"]
    searches = asked(model, "search")
    assert sorted("dimension: conv" in seen.task for seen in searches) == [False, True, True]
    assert not any(SAID[0] in seen.text for seen in searches)


def test_a_topic_is_searched_school_by_school(project, model):
    model.respond = script(schools={"schools": ["Lean", "Safety"]}, search=fetched({"https://a.test": NOTES}))
    assert project.run("advisor", "distill", "Operations", "--topic", "--web", "--yes").code == 0
    assert sorted("The school: Lean" in seen.task for seen in asked(model, "search")) == [False, True]


@pytest.mark.parametrize(
    ("url", "banned"),
    [
        ("https://MP.weixin.qq.com.:443/s/x", True),
        ("https://web.archive.org/web/2020/https://baike.baidu.com/item/x", True),
        ("https://notzhihu.com/", False),
        ("https://research.baidu.com/", False),
    ],
)
def test_the_policy_goes_by_host(url, banned):
    assert is_banned(url) is banned
