"""A maintainer's review notes, and a scripted model that distils them."""

SAID = [
    "A migration that cannot be undone is not ready to ship",
    "Keep the old index for a week before anyone drops it",
    "Every queue needs one owner who gets the page",
    "A shared config file with no owner will rot",
    "Choose the database that we already know how to restore",
    "I turned down the new scheduler because cron has never surprised us",
]
FALSE = "Tests are a tax paid by the timid"
NOTES = "\n\n".join(
    f"Review {number}. {saying}. " + f"The thread on change {number} ran on for a while after that. " * 20
    for number, saying in enumerate(SAID)
)


def claim(quote, text="It came up in a review."):
    return {"text": text, "quote": quote}


def note(quote, standing="primary"):
    return claim(quote) | {"standing": standing, "contradiction": False}


def mental_model(name, *quotes, **changes):
    return {
        "name": name,
        "summary": f"{name} comes before speed in every change.",
        "evidence": [claim(quote) for quote in quotes],
        "predicts": "Would refuse a one-way data conversion.",
        "distinctive": "Most people weigh speed first.",
        "application": "Ask what happens on the worst day.",
        "limits": "It slows down throwaway prototypes.",
    } | changes


def portrait(**changes):
    habits = ("sentences", "vocabulary", "rhythm", "humour", "certainty", "citing")
    return {
        "summary": "Judges a change by its worst day.",
        "aliases": ["keeper"],
        "domains": ["operations"],
        "topics": ["migrations", "ownership", "tooling"],
        "identity": "I have kept this service alive for years.",
        "models": [
            mental_model("Reversibility", *SAID[:2]),
            mental_model("One owner", *SAID[2:4]),
            mental_model("Boring tools", *SAID[4:]),
        ],
        "heuristics": [claim(SAID[0], "If it cannot be undone, then wait.")],
        "expression": dict.fromkeys(
            habits, "Short, dry and sure, with a past outage named as the only proof."
        ),
        "values": [claim(SAID[4])],
        "anti_patterns": [claim(SAID[3])],
        "tensions": [claim(SAID[1], "Wants tidiness yet hoards."), claim(SAID[5], "Curious yet cautious.")],
        "schools": [],
        "lineage": [],
        "timeline": [claim(SAID[5])],
        "boundaries": ["Says nothing of interface design.", "Knows only one kind of service."],
        "inquiries": ["How is the change undone?"],
    } | changes


def phase(seen):
    """The last field of the reply that the request asks for."""
    if seen.body.get("tools"):
        return "search"
    fields = list(seen.body["output_config"]["format"]["schema"]["properties"])
    return fields[-1]


def script(**replies):
    """Replies by the last field of their schema. A callable is given the request."""
    usual = {
        "notes": {"notes": [note(saying) for saying in SAID]},
        "trials": synthesis(),
        "answer": {"answer": "How do we undo it?"},
        "passed": {"reason": "It matches.", "passed": True},
        "edits": {"dry_run": "It worked.", "edits": ["Sharpen the inquiries."]},
        "changes": {"portrait": portrait(), "changes": ["Sharpened the inquiries."]},
    }

    def respond(seen):
        reply = replies.get(phase(seen)) or usual.get(phase(seen))
        return (reply(seen) or usual[phase(seen)]) if callable(reply) else reply

    return respond


def synthesis(**changes):
    trials = {"known": "Drop the index now?", "edge": "Which font?", "voice": "A late train."}
    return {"portrait": portrait(**changes), "trials": trials}


def asked(model, name):
    return [seen for seen in model.requests if phase(seen) == name]


def written(project, slug="maintainer"):
    folder = project.root / ".harness/personas" / slug
    return {path.name: path.read_text() for path in folder.rglob("*.md")}
