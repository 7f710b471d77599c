"""The words that tell what a section of a spec is for."""

import re
import unicodedata

# Matched anywhere in a heading, after `folded`.
_CRITERIA = re.compile(
    r"acceptance[ _-]?(?:criteri|scenario|test|condition|check)|success criteri|definition of done|done when"
    r"|^[\W\d]*(?:acceptance|criteria|acs?)\W*$"
    r"|[验驗]收|受け?入れ?(?:基準|条件|テスト)|完了条件|(?:인수|수용|수락|승인|완료) ?(?:기준|조건)"
    r"|(?:akzeptanz|abnahme)kriteri|acceptatiecriteri|acceptanskriteri|kryteria akceptacji|kabul kriter"
    r"|criteres? d.acceptation|criterios? de ace(?:ptacion|itacao|ite)|criteri di accettazione"
    r"|критери[иі] при[её]мки"
)
_NOT_CRITERIA = re.compile(
    r"\b(?:goals?|objectives?|purpose|overview|summary|background|context|motivation|introduction|problem"
    r"|why|scope|notes?|questions?|risks?|assumptions?|constraints?|dependencies|design|architecture"
    r"|approach|implementation|plan|tasks?|references?|glossary|appendix|history|description|details?"
    r"|requirements?|stories|story|ideas?|features?|rollout|alternatives?|thoughts|misc|other)\b"
    r"|^[\W\d]*(?:目[标標的]|背景|概[述要]|范围|範[圍囲]|备注|목표|목적|배경|개요|범위)\W*$"
)
_PUT_OFF = re.compile(r"^[\W\d]*(?:future(?: (?!proof).*)?|out of scope)\W*$")
_ORDER = re.compile(
    r"^[\W\d]*(?:task )?(?:dependenc|parallel|execution order|summary|依[赖賴存]|[并並]行|의존)"
)
_TASKS = re.compile(
    r"^[\W\d]*(?:(?:implementation )?(?:tasks?(?: list| breakdown|\W+subtasks)?|plan|steps)"
    r"|to-?dos?|work items|任[务務]|タスク|작업)\W*$"
)
TASK_WORD = r"(?:tasks?|任[务務]|タスク|태스크|작업|tareas?|tarefas?|tâches?|aufgaben?|задач[аи]?)"
_ABOUT_TASKS = re.compile(rf"^[\W\d]*(?:{TASK_WORD}|to-?dos?\W*$)|{TASK_WORD}\W*$", re.IGNORECASE)
_STORY_LOG = re.compile(r"dev agent record|qa results", re.IGNORECASE)
_GUIDANCE = re.compile(
    r"for ai generation|quick guidelines|execution (?:flow|status)$|review (?:&|and) acceptance checklist"
    r"|^\W*(?:[对针]?[于对]? ?ai ?生成|快速指南)"
)
REQUIREMENT_WORD = (
    r"(?:requirements?|reqs?\b|需求|要求|要件|요구 ?사항"
    r"|requerimientos?|exigences?|anforderung(?:en)?"
    r"|требовани[ея]|requisit[oi]s?|persyaratan|yêu cầu)"
)
STORY_WORD = (
    r"(?:(?:user )?story|用[户戶]故事|使用者故事|ユーザー ?ストーリー|(?:사용자|유저) ?스토리"
    r"|hist[oó]ria d[eo] usu[aá]rio|пользовательская история)"
)
_ENGLISH = re.compile(
    r"\b(?:the|and|of|to|is|are|be|as|it|we|can|with|that|this|for|from|must|should|shall|will|when|not)\b"
)
_SCENARIO = re.compile(r"(?:given|when|if|while)\b.{1,500}?\b(?:then|shall)\b", re.IGNORECASE | re.DOTALL)


def folded(text: str) -> str:
    """Lower case, with full-width forms made plain and accents taken off Latin letters."""
    bare = re.sub(r"(?<=[a-z])[\u0300-\u036f]+", "", unicodedata.normalize("NFKD", text.casefold()))
    return unicodedata.normalize("NFC", " ".join(bare.split()))


def names_criteria(heading: str) -> bool:
    return bool(_CRITERIA.search(folded(heading)))


def names_something_else(heading: str) -> bool:
    return bool(_NOT_CRITERIA.search(folded(heading)))


def names_work_put_off(heading: str) -> bool:
    return bool(_PUT_OFF.search(folded(heading)))


def names_order(heading: str) -> bool:
    """Whether a section of a task list talks about the tasks, and defines none."""
    return bool(_ORDER.search(folded(heading)))


def names_tasks(heading: str) -> bool:
    return bool(_TASKS.search(folded(heading)))


def is_about_tasks(heading: str) -> bool:
    """As in `Tasks & Acceptance` and `Remaining tasks`. The section may hold more than tasks."""
    return bool(_ABOUT_TASKS.search(heading))


def names_requirements(heading: str) -> bool:
    return bool(re.search(rf"{REQUIREMENT_WORD}|constraints", heading, re.IGNORECASE))


def is_filled_in_later(heading: str) -> bool:
    """The parts of a BMAD story that hold placeholders until it has been built."""
    return bool(_STORY_LOG.search(heading))


def is_template_guidance(heading: str) -> bool:
    return bool(_GUIDANCE.search(folded(heading)))


def is_english(text: str) -> bool:
    """About a quarter of English is these small words; other languages share a few at most."""
    return len(_ENGLISH.findall(text.lower())) * 8 >= max(len(text.split()), len(text) / 8)


def has_scenario(text: str) -> bool:
    """As a block of Gherkin has, after its title."""
    return any(_SCENARIO.match(text, start.end()) for start in re.finditer(r"(?m)^[ \t]*", text))


def is_scenario(text: str) -> bool:
    return bool(_SCENARIO.match(text))
