"""A generated Python service whose modules import and call one another, and changes to it."""

import random
import subprocess

from tests.support.project import Project

_NOUNS = ("order", "invoice", "refund", "basket", "parcel", "coupon", "ledger", "stock", "tariff", "account")
_VERBS = ("load", "price", "check", "merge", "settle", "export", "archive", "notify", "reserve", "audit")
_FIELDS = ("amount", "quantity", "weight", "discount", "balance", "margin", "tax", "fee")
_PER_FOLDER = 25
_FUNCTION = '''\
def {name}(records, limit={limit}):
    """{verb} the records whose {field} is within the limit."""
    accepted = []
    for record in records:
        if record.{field} is None or record.{field} > limit:
            log.debug("skipped %s in {name}", record.id)
            continue
        accepted.append(record)
{extra}    totals = {callee}(accepted, limit={limit} + len(accepted))
    return sorted(totals, key=lambda record: record.{field})
'''
_EXTRA = """\
    {field}_of_{name} = sum(record.{field} for record in accepted)
    if {field}_of_{name} > limit * {limit}:
        log.warning("{name} is over its {field} limit by %d", {field}_of_{name} - limit)
        accepted = {callee}(accepted[:limit])
    if not accepted:
        raise ValueError("{name} was given nothing within {limit}")
"""
LINES_PER_CHANGED_FILE = _EXTRA.count("\n") * len(_VERBS)


def module_path(number):
    return f"shop/area{number // _PER_FOLDER}/{_noun(number)}.py"


def module_text(number, files, changed=False):
    chance = random.Random(number)
    others = [(number + chance.randrange(1, 2 * _PER_FOLDER)) % files for _ in range(3)]
    callees = [f"{chance.choice(_VERBS)}_{_noun(other)}" for other in others]
    imports = [
        f"from {module_path(other).removesuffix('.py').replace('/', '.')} import {callee}\n"
        for other, callee in zip(others, callees, strict=True)
    ]
    sections = [f"import logging\n\n{''.join(imports)}\nlog = logging.getLogger(__name__)\n"]
    for verb in _VERBS:
        words = {"name": f"{verb}_{_noun(number)}", "verb": verb.title(), "field": chance.choice(_FIELDS)}
        words |= {"limit": chance.randrange(10, 999), "callee": chance.choice(callees)}
        sections.append(_FUNCTION.format(extra=_EXTRA.format(**words) if changed else "", **words))
    return "\n\n".join(sections)


def generated_change(folder, files, changed, stride=1):
    """`files` modules on `main`, and a branch that edits every function in `changed` of them."""
    project = Project.create(folder)
    project.git("config", "gc.auto", "0")
    # Packed, as in a clone, and many times faster than `git add`.
    stream = [_commit("main", "main^0", {module_path(n): module_text(n, files) for n in range(files)})]
    numbers = range(0, changed * stride, stride)
    stream.append(_commit("change", "main", {module_path(n): module_text(n, files, True) for n in numbers}))
    subprocess.run(["git", "fast-import", "--quiet"], cwd=folder, input="".join(stream).encode(), check=True)
    project.git("switch", "--quiet", "--discard-changes", "change")
    return project


def add_change_arguments(parser):
    parser.add_argument("--repo", help="measure a change in this repository instead of the generated one")
    parser.add_argument("--base", default="HEAD~")
    parser.add_argument("--head", default="HEAD")


def chosen_change(folder, arguments, changed=11):
    if arguments.repo:
        project = _real_change(folder, arguments.repo, arguments.base, arguments.head)
    else:
        project = generated_change(folder, files=300, changed=changed, stride=7)
    size = project.git("diff", "--shortstat", "main...")
    print(f"{size}, in a repository of {len(project.git('ls-files').splitlines()):,} files.\n")
    return project


def _real_change(folder, repository, base, head):
    """A clone with the same two branches, so that the repository itself is left alone."""
    source = Project(repository)
    base, head = (source.git("rev-parse", f"{ref}^{{commit}}") for ref in (base, head))
    project = Project.create(folder)
    project.git("fetch", "--quiet", "--update-shallow", str(source.root), base, head)
    project.git("switch", "--quiet", "--create", "change", head)
    project.git("branch", "--force", "main", base)
    return project


def _noun(number):
    first, second = _NOUNS[number // 10 % 10], _NOUNS[number % 10]
    return f"{first}_{second}{number // 100 or ''}"


def _commit(branch, parent, texts):
    head = f"commit refs/heads/{branch}\ncommitter maintainer <maintainer@example.com> 1700000000 +0000\n"
    files = (f"M 100644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in texts.items())
    return f"{head}data 15\nChange the shop\nfrom refs/heads/{parent}\n{''.join(files)}\n"
