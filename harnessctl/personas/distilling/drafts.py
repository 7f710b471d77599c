"""A portrait after its quotations and its mental models have been put to the test."""

from dataclasses import dataclass
from itertools import combinations

from harnessctl.personas.distilling.quotations import words
from harnessctl.personas.distilling.replies import Model, Portrait
from harnessctl.personas.distilling.researching import Research

FEWEST_MODELS, MOST_MODELS, MOST_HEURISTICS = 3, 7, 10
# Below this many words of source, even well-quoted models are guesses.
THIN_WORDS = 1_000


@dataclass(frozen=True)
class Draft:
    portrait: Portrait
    thin: bool


def checked_draft(research: Research, portrait: Portrait) -> Draft:
    """The only way to a draft, so no rewrite can bring in a quotation unchecked."""
    portrait = research.quotations.checked(portrait)
    candidates = list({m.name.casefold(): m for m in portrait.models if m.name and m.evidence}.values())
    proven = [model for model in candidates if passes_triple_test(model)]
    thin = len(proven) < FEWEST_MODELS or research.quotations.word_count < THIN_WORDS
    ranked = proven + [model for model in candidates if model not in proven]
    models = ranked[:FEWEST_MODELS] if thin else proven[:MOST_MODELS]
    kept = {"models": models, "heuristics": portrait.heuristics[:MOST_HEURISTICS]}
    return Draft(portrait.model_copy(update=kept), thin)


def passes_triple_test(model: Model) -> bool:
    """It recurs, it predicts, and it is distinctive. Code can prove only the first: two separate passages."""
    passages = [" ".join(words(claim.quote)) for claim in model.evidence]
    recurs = any(one not in other and other not in one for one, other in combinations(passages, 2))
    return recurs and bool(model.predicts and model.distinctive)
