"""Notes, prompts and wording from `templates/`, in English and Chinese."""

import tomllib
from functools import cache
from typing import TYPE_CHECKING, Any

from vaultmem.storage.inert import to_label, to_markdown
from vaultmem.translation import TEMPLATES

if TYPE_CHECKING:
    import jinja2


@cache
def data(language: str, name: str) -> dict[str, Any]:
    """Read one TOML file of a language's templates."""
    return tomllib.loads((TEMPLATES / language / f"{name}.toml").read_text(encoding="utf-8"))


def wording(language: str) -> dict[str, Any]:
    return data(language, "wording")


@cache
def _environment(language: str) -> "jinja2.Environment":
    import jinja2  # only writers need it

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([TEMPLATES / language, TEMPLATES]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals["words"] = wording(language)
    environment.filters.update(inert=to_markdown, label=to_label)
    return environment


def render(language: str, name: str, /, **values: object) -> str:
    """Fill in a template. The result ends with exactly one line break."""
    return _environment(language).get_template(f"{name}.j2").render(values).strip("\n") + "\n"
