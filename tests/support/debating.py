"""A scripted council. Everything that a speaker says carries its number, so a test can follow it."""

import re

NAMES = ["Serena", "Aditi", "Marcus", "Ava", "Wei", "Kenji", "Priya", "David", "Steve"]
QUESTION = "Should the new API be REST or GraphQL?"


def speaker_of(seen):
    named = re.search(r"^# (\w+)|^### Lens of (\w+)", seen.task, re.MULTILINE)
    return named[1] or named[2] if named else "Chair"


def round_of(seen):
    numbers = re.findall(r"^(?:Round|This is round|You are one .* round) (\d)", seen.task, re.MULTILINE)
    return int(numbers[-1]) if numbers else None


def is_look_up(seen):
    return seen.system.startswith("You gather the facts")


def turns(model):
    return [seen for seen in model.requests if not is_look_up(seen)]


def in_round(model, number):
    return [seen for seen in model.requests if round_of(seen) == number]


def mark(name):
    """Stands for the speaker without naming it."""
    return f"#{sum(name.encode())}{len(name)}{ord(name[0])}"


def peers_holding(seen, position):
    return re.findall(rf'speaker="(Peer \w)">\n{{"position": "{position}"', seen.task)


def council(first=None, final=None, faults=None, preamble="", found=None, **synthesis):
    """Everyone says REST but those in `first` and `final`. The chair adopts REST and admits no dissent."""

    def respond(seen):
        if is_look_up(seen):
            return found or {"passages": [], "decisions": []}
        name, number = speaker_of(seen), round_of(seen)
        position, tag = (first or {}).get(name, "REST"), mark(name)
        if fault := (faults or {}).get((name, number)):
            return fault
        if number == 1:
            said = {"assessment": f"{preamble.format(name=name)}Assessment {tag}", "confidence": "medium"}
            said |= {"considerations": [f"Consideration {tag}"], "concerns": [f"Concern {tag}"]}
            return {"view": said | {"position": position, "recommendation": f"Advice {tag}"}}
        if number == 2:
            tension = {"peer": "Peer A", "point": f"Tension {tag} with [Peer A]", "root": "values"}
            said = {"reason": f"Reason {tag}", "tensions": [tension], "questions": [f"Question {tag}"]}
            return {"response": said | {"position": (final or {}).get(name, position)}}
        if number == 3:
            said = {"decision": "Build it as REST.", "rationale": "All agree.", "confidence": "high"}
            return {"synthesis": said | {"adopts": "".join(peers_holding(seen, "REST")[:1])} | synthesis}
        return {"answer": f"Answer {tag}"}

    return respond


def add_advisors(project, *names):
    for name in names:
        project.write(
            f".harness/personas/{name.lower()}/persona.md",
            f"---\nname: {name}\n---\n# {name}\n\n## Identity Card\n\nBorn by the sea.\n\n"
            f"## Mental Models\n\n### Model 1: Lens of {name}\n\n**One sentence**: Work backwards.\n",
        )
