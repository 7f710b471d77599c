"""The question and the text that came with it, as every request of a deliberation is given them."""

from harnessctl.dossier.fencing import fence
from harnessctl.records.decisions import Decision
from harnessctl.secrets.masking import Masker


def question_text(decision: Decision, masker: Masker) -> str:
    """Masks the decision's own text too, since that goes on record."""
    lists = {
        "context": decision.context,
        "constraint": decision.constraints,
        "success-criterion": decision.success_criteria,
    }
    # All is scanned first: a secret that is recognised in one text may stand bare in another.
    for text in (decision.question, *(text for items in lists.values() for text in items)):
        masker.secrets(text)
    decision.question = masker.mask(decision.question)
    blocks = [fence("question", decision.question)]
    for kind, items in lists.items():
        items[:] = map(masker.mask, items)
        blocks += [fence(kind, item) for item in items]
    return "\n\n".join(blocks)
