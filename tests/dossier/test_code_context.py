import pytest

from harnessctl.dossier.parts import split
from harnessctl.dossier.source_code import defined_name, family
from harnessctl.records.usage import estimate_tokens
from tests.support.dossiers import PASSWORD, blocks, changed

# For each language: the changed file, the file that defines what it calls, and a file that calls it.
LANGUAGES = {
    "py": (
        "def order_total(order):\n    return BODY\n",
        "def apply_discount(amount):\n    if amount:\n        return amount - 7\n\n\n"
        "def unrelated():\n    pass\n",
        "class Till:\n    def charge(self, order):\n        due = order_total(order)\n"
        "        return due / 9\n",
    ),
    "ts": (
        "export function order_total(order: Order): number {\n  return BODY;\n}\n",
        "export const apply_discount = (amount: number) => {\n  return amount - 7;\n};\n"
        "function unrelated() {}\n",
        "class Till {\n  async charge(order) {\n    const due = order_total(order);\n"
        "    return due / 9;\n  }\n}\n",
    ),
    "go": (
        "func order_total(order Order) int {\n\treturn BODY\n}\n",
        "func (r *Rates) apply_discount(amount int) int {\n\treturn amount - 7\n}\n\nfunc unrelated() {}\n",
        "func charge(order Order) int {\n\tdue := order_total(order)\n\treturn due / 9\n}\n",
    ),
    "rs": (
        "pub fn order_total(order: &Order) -> u32 {\n    BODY\n}\n",
        "pub(crate) fn apply_discount<T>(\n    amount: T,\n) -> T {\n    amount - 7\n}\n\n"
        "fn unrelated() {}\n",
        "fn charge(order: &Order) -> u32 {\n    let due = order_total(order);\n    due / 9\n}\n",
    ),
    "c": (
        "int order_total(struct order *order)\n{\n\treturn BODY;\n}\n",
        "static int\napply_discount(int amount)\n{\n\tgoto out;\nout:\n"
        "\treturn amount - 7;\n}\n\nint unrelated;\n",
        "struct bill *charge(struct order *o)\n{\n\tint due = order_total(o);\n\treturn due / 9;\n}\n",
    ),
    "java": (
        "class Orders {\n  public static int order_total(Order order) {\n    return BODY;\n  }\n}\n",
        "class Rates {\n  List<Integer> apply_discount(int amount)\n      throws Bad {\n"
        "    return amount - 7;\n  }\n"
        "  void unrelated() {}\n}\n",
        "class Till {\n  int charge(Order o) {\n    int due = Orders.order_total(o);\n"
        "    return due / 9;\n  }\n}\n",
    ),
    "rb": (
        "def order_total(order)\n  BODY\nend\n",
        "def self.apply_discount(amount)\n  amount - 7\nend\n\ndef unrelated\nend\n",
        "def charge(order)\n  due = order_total(order)\n  due / 9\nend\n",
    ),
}


def context(project, before, after, **policy):
    (part,) = split(changed(project, before, after, **policy))
    return dict(blocks(part.text, "context"))


@pytest.mark.parametrize("suffix", LANGUAGES)
def test_definitions_and_callers_are_found(project, suffix):
    source, callee, caller = LANGUAGES[suffix]
    before = {
        f"a/orders.{suffix}": source.replace("BODY", "1"),
        f"b/rates.{suffix}": callee,
        f"c/till.{suffix}": caller,
    }
    shown = context(project, before, {f"a/orders.{suffix}": source.replace("BODY", "apply_discount(order)")})
    assert set(shown) == {f"b/rates.{suffix}", f"c/till.{suffix}"}
    assert "amount - 7" in shown[f"b/rates.{suffix}"] and "unrelated" not in shown[f"b/rates.{suffix}"]
    assert "charge(" in shown[f"c/till.{suffix}"] and "due / 9" in shown[f"c/till.{suffix}"]


@pytest.mark.parametrize(
    ("path", "line", "name"),
    [
        ("a.py", "RETRY_LIMIT: int = 3", "RETRY_LIMIT"),
        ("a.py", "    async def fetch(self):", "fetch"),
        ("a.py", "    total = fetch(order)", None),
        ("a.js", "export default async function load(url) {", "load"),
        ("a.js", "  if (ready) {", None),
        ("a.js", "  return load(url, {", None),
        ("a.js", "describe('cart', () => {", None),
        ("a.ts", "export class Cart extends Base {", "Cart"),
        ("a.go", "type Cart struct {", "Cart"),
        ("a.go", "type Cents int64", "Cents"),
        ("a.go", "\tdefer release(lock)", None),
        ("a.c", "#define LIMIT 3", "LIMIT"),
        ("a.c", "\tstruct cart *cart = make();", None),
        ("a.h", "int total(struct cart *cart);", None),
        ("a.cpp", "std::vector<int> Cart::prices(int n) const {", "prices"),
        ("a.java", "  private static final int MAX_SIZE = 3;", "MAX_SIZE"),
        ("a.kt", "override suspend fun Cart.total(): Int {", "total"),
    ],
)
def test_what_a_line_defines(path, line, name):
    assert defined_name(line, family(path)) == name


def test_a_removed_function_shows_who_still_imports_it(project):
    before = {
        "money.py": "def rounded(x):\n    return x\n\nRATE = 2\n",
        "web/view.py": "from money import rounded\n",
    }
    assert context(project, before, {"money.py": "RATE = 2\n"}) == {
        "web/view.py": "from money import rounded"
    }


def test_a_constant_far_up_the_same_file_is_shown(project):
    source = "TIMEOUT_MS = 250\n" + "".join(f"\n\ndef f{n}():\n    return {n}\n" for n in range(30))
    shown = context(
        project, {"a.py": source}, {"a.py": source.replace("return 29", "return sleep(TIMEOUT_MS)")}
    )
    assert shown == {"a.py": "TIMEOUT_MS = 250\n..."}


@pytest.mark.parametrize(
    ("defined_in", "source", "shown"),
    [
        (["config"], "from config import load\nload()\n", ["config/config.py"]),
        (["config"], "import json\njson.load(file)\n", []),
        (["config"], "reader.load_all()\n", []),
        (["config", "cache"], "from config import load_all\nload_all()\n", []),
    ],
)
def test_a_name_that_may_be_anothers_is_left_to_the_tools(project, defined_in, source, shown):
    library = "def load():\n    return 1\n\n\ndef load_all():\n    return 2\n"
    before = {f"{name}/{name}.py": library for name in defined_in}
    assert list(context(project, before, {"app/run.py": source})) == shown


def test_a_definition_keeps_its_comment_and_examples_in_comments_are_not_code(project):
    before = {
        "rates.ts": "/**\n * Returns cents.\n */\nexport function netPrice() {\n  return 1;\n}\n",
        "help.ts": "/**\nfunction netPrice() {\n}\n*/\n",
    }
    shown = context(project, before, {"cart.ts": "netPrice();\n"})
    assert shown == {"rates.ts": before["rates.ts"].rstrip()}


def test_context_is_masked_and_never_from_excluded_files(project):
    caller = f'def run():\n    password = "{PASSWORD}"\n    order_total()\n'
    before = {"orders.py": "def order_total():\n    return 1\n", "open.py": caller, "vendor/lib.py": caller}
    before |= {"marked.py": caller}
    before |= {".gitattributes": "marked.py linguist-generated\n", ".env": "order_total()\n"}
    shown = context(project, before, {"orders.py": "def order_total():\n    return 2\n"}, exclude=["vendor/"])
    assert list(shown) == ["open.py"]
    assert PASSWORD not in shown["open.py"]


def test_context_is_bounded(project):
    body = "".join(f"    step_{n} = {n} + 1000000\n" for n in range(60))
    library = "".join(f"def helper_{n}():\n{body}\n" for n in range(100))
    shown = context(project, {"lib.py": library}, {"app.py": "".join(f"helper_{n}()\n" for n in range(100))})
    assert 800 < estimate_tokens(shown["lib.py"]) <= 1_500
