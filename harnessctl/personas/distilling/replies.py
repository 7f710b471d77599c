"""What the models return. They write no Markdown: code checks these and renders them."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

MAX_QUOTE_CHARACTERS = 500


class Reply(BaseModel):
    model_config = ConfigDict(defer_build=True)


class Claim(Reply):
    text: str = Field(description="One or two sentences in your own words.")
    quote: str = Field(description="The passage behind it, copied exactly: 5 to 50 words, no omissions.")


class Note(Claim):
    standing: Literal["primary", "secondary", "inference"]
    contradiction: bool = Field(description="Whether it conflicts with something else in the sources.")


class Notes(Reply):
    notes: list[Note]


class Model(Reply):
    name: str
    summary: str = Field(description="The idea in one sentence.")
    evidence: list[Claim] = Field(description="One entry for each different setting in which it appears.")
    predicts: str = Field(description="A stance on a new question that follows from it; empty if none does.")
    distinctive: str = Field(description="How it departs from what any expert would say; else empty.")
    application: str
    limits: str = Field(description="The conditions under which it misleads.")


class Expression(Reply):
    sentences: str
    vocabulary: str
    rhythm: str
    humour: str
    certainty: str
    citing: str


class Portrait(Reply):
    summary: str = Field(description="One sentence on this way of thinking.")
    aliases: list[str] = Field(description="Other names for the subject that the notes give.")
    domains: list[str]
    topics: list[str] = Field(description="Three to six kinds of question worth bringing to this advisor.")
    identity: str = Field(description="A short first-person introduction; for a topic, an overview.")
    models: list[Model] = Field(description="The most distinctive first.")
    heuristics: list[Claim] = Field(description="Five to ten rules of the form: if X, then Y.")
    expression: Expression
    values: list[Claim] = Field(description="The most important first.")
    anti_patterns: list[Claim]
    tensions: list[Claim]
    schools: list[Claim] = Field(description="For a topic, where its schools differ; else empty.")
    lineage: list[Claim] = Field(description="Who shaped the subject, and whom the subject shaped.")
    timeline: list[Claim] = Field(description="Dated turning points, oldest first.")
    boundaries: list[str] = Field(description="What this advisor, in particular, cannot be trusted on.")
    inquiries: list[str] = Field(description="What it must find out before advising; one for each model.")


class Trials(Reply):
    known: str = Field(description="A question on which the notes record a stance. Do not hint at it.")
    edge: str = Field(description="A related question that the notes leave open.")
    voice: str = Field(description="An everyday matter to analyse in 100 words.")


class Synthesis(Reply):
    portrait: Portrait
    trials: Trials


class Rewrite(Reply):
    portrait: Portrait
    changes: list[str] = Field(description="One line for each change that you made.")


class Spoken(Reply):
    answer: str


class Grade(Reply):
    reason: str
    passed: bool


class Critique(Reply):
    dry_run: str = Field(description="What happened when you tried the persona, in brief.")
    edits: list[str]


class Bearing(Claim):
    model: str = Field(description="The mental model's name, as the persona has it.")
    effect: Literal["reinforces", "contradicts"]


class Revision(Reply):
    summary: str = Field(description="One line for the version log.")
    bearings: list[Bearing]
    new_models: list[Model]
    latest: list[Claim] = Field(description="New events and decisions, with their dates.")


class Schools(Reply):
    schools: list[str] = Field(min_length=1)


class Candidate(Reply):
    name: str
    kind: Literal["person", "topic"]
    lens: str
    fit: str
    limits: str


class Suggestions(Reply):
    question: str = Field(description="One question that would sharpen the choice; empty if none is needed.")
    candidates: list[Candidate] = Field(min_length=1)
