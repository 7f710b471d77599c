"""The words by which Chinese and English personas name their parts."""

import re
from functools import lru_cache


def _patterns(**words: str) -> dict[str, re.Pattern[str]]:
    return {kind: re.compile(pattern, re.IGNORECASE) for kind, pattern in words.items()}


# Searched for in a heading. The first match wins.
SECTIONS = _patterns(
    rules=r"角色扮演|role.?play",
    protocol=r"工作流|agentic|answer\w* (workflow|protocol)",
    changelog=r"更新日志|版本(记录|历史)|change ?log|version (log|history)",
    heuristics=r"启发[式法]|啟發|决策(原则|规则|法则)|heuristic|rules of thumb|decision (rules|principles)",
    models=r"(?<!其他)(心智|思[维維想考]|认知)(模型|框架)|核心(模型|框架)"
    r"|mental model|thinking (framework|model)",
    boundaries=r"[诚誠][实實].?[边邊]界|^(能力|知识)?边界|^局限"
    r"|boundar(y|ies)|^(known |honest )?limit(ation)?s",
    tensions=r"[张張]力|(内在|核心)矛盾|[没未]想[清明]|\btensions?\b|contradictions|unresolved"
    r"|(n't|not) (yet |fully )?(figured|worked out|thought through)"
    r"|still (unclear|unsure|uncertain|figuring)",
    expression=r"表[达達] ?(DNA|风格)|(语言|说话|写作)风格"
    r"|expressi\w+ (DNA|style)|^voice|(writing|speaking) style",
    identity=r"身份|identity",
    timeline=r"时间线|timeline",
    values=r"价值观|反模式|values|anti.? ?pattern",
    lineage=r"谱系|lineage",
    sources=r"来源|信息源|参考(资料|文献)|sources|^references$",
)

# Matched against the start of a label inside a mental model.
_MODEL_FIELDS = _patterns(
    summary=r"一句话|核心(观点|思想|理念|论点)|定义|描述|one.?(sentence|line)|in (one|a) |summary|definition",
    evidence=r"(来源|跨域|关键|经典|典型)?(证据|案例)|来源|出处|.{0,2}说过|.{0,2}原话"
    r"|(source )?evidence|source|example|case|quote",
    application=r"(如何|怎么)?(应用|运用|使用)|适用|怎么用|appl(y|ication)|(how|when) to (apply|use)|use\b",
    limits=r"局限|失效|盲区|不适用|边界|limit|(where|when) it (fails|breaks)|fails when|caveat",
)

# A list of what the advisor is good at often stands among its boundaries.
STRENGTHS = re.compile(r"(?<!不)(能做|擅长)|excels|good at|strengths|\bcan do", re.IGNORECASE)
REJECTIONS = re.compile(
    r"反模式|拒绝|反对|不做|anti.? ?pattern|reject|oppose|avoid|refuse|against", re.IGNORECASE
)
PURSUITS = re.compile(r"价值|追求|value|pursue", re.IGNORECASE)
RESEARCH_DATE = re.compile(
    r"\W*(?:调研(?:时间|日期|截止)|research(?:ed)? (?:date|time|cut.?off|on))", re.IGNORECASE
)
PRIMARY = re.compile(r"(?<!非)一手|\bprimary\b|first.?hand", re.IGNORECASE)
SECONDARY = re.compile(r"二手|\bsecondary\b|second.?hand", re.IGNORECASE)
# Chinese and Japanese have no spaces, so each character counts as one.
WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+")


@lru_cache(maxsize=1024)
def kind_of(title: str) -> str:
    """The words before a bracket decide first, since a suffix may mention another part."""
    for words in (re.split(r"[(（]", title)[0], title):
        for kind, pattern in SECTIONS.items():
            if pattern.search(re.sub(r"^[\W\d_]+|^[一二三四五六七八九十]+、", "", words)):
                return kind
    return ""


@lru_cache(maxsize=1024)
def field_of(label: str) -> str:
    return next((name for name, pattern in _MODEL_FIELDS.items() if pattern.match(label)), "")


_SCRIPTS = {"Japanese": "[\u3041-\u30fa]", "Korean": "[\uac00-\ud7af]", "Chinese": "[\u3400-\u9fff]"}


def language_of(typed: str) -> str:
    return next((name for name, script in _SCRIPTS.items() if re.search(script, typed)), "English")
