"""Self-contained HTML pages. Each template in `templates/` extends `base.html`."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from harnessctl.records.text import inert
from harnessctl.reports import wording


def render_page(template: str, **context: object) -> str:
    """Every value is escaped and made inert, so a template needs no filter for untrusted text."""
    return _environment().get_template(template).render(context)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("harnessctl.reports"),
        autoescape=True,
        finalize=_shown,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals["wording"] = wording
    return environment


def _shown(value: object) -> object:
    if value is None:
        return ""
    return value if isinstance(value, Markup) else inert(str(value))
