"""What a page shows in Obsidian, by the documented rules of Bases, for the few expressions that our views use."""

import ast
import re
from datetime import datetime
from functools import cache
from pathlib import PurePosixPath
from types import SimpleNamespace

import yaml
from dateutil.relativedelta import relativedelta

from tests.support.helpers import START, contents


class _Properties(dict):
    __getattr__ = dict.get


def properties_of(content):
    front = re.match(r"---\n(.*?)\n---\n", content.decode("utf-8-sig").replace("\r\n", "\n"), re.DOTALL)
    return _Properties(yaml.safe_load(front[1]) if front else {})


def _links_to(note, path):
    """Whether a property has a link to a file, by its whole path or the end of it."""
    targets = re.findall(r"\[\[([^\[\]|#]+)", str(list(note.values())))
    return any(f"/{path}".endswith(f"/{target}.md") for target in targets)


class _Date(datetime):
    @classmethod
    def of(cls, value):
        return cls.fromisoformat(str(value)[:19])

    def __add__(self, duration):
        unit = {"d": "days", "M": "months"}[duration[-1]]
        return self.of(datetime.fromisoformat(str(self)) + relativedelta(**{unit: int(duration[:-1])}))

    def __sub__(self, duration):
        return self + f"-{duration}"

    def format(self, pattern):
        codes = {"YYYY": "%Y", "MM": "%m", "DD": "%d", "d": "%w"}
        return self.strftime(re.sub("|".join(codes), lambda found: codes[found[0]], pattern))


class _ToPython(ast.NodeTransformer):
    """Rewrites the calls whose arguments Bases does not work out beforehand, and `toString`."""

    def visit_Call(self, node):
        self.generic_visit(node)
        owner, _, name = ast.unparse(node.func).rpartition(".")
        first, second, third = ([f"({ast.unparse(each)})" for each in node.args] + ["None"] * 3)[:3]
        python = {
            "choose": f"{second} if {first} else {third}",
            "map": f"[{first} for value in {owner}]",
            "filter": f"[value for value in {owner} if {first}]",
            "toString": f"str({owner})",
        }.get(name)
        return ast.parse(python, mode="eval").body if python else node


@cache
def _compiled(expression):
    python = expression.replace("&&", " and ").replace("||", " or ").replace(".reverse()", "[::-1]")
    python = re.sub(r"!(?!=)", " not ", re.sub(r"\bif\(", "choose(", python))
    return compile(ast.unparse(_ToPython().visit(ast.parse(python.strip()))), "view", "eval")


class _Row:
    """One note in one base. Its attributes are the base's formulas."""

    def __init__(self, formulas, path, note, this, today):
        self._formulas = formulas
        self._names = {
            "note": note,
            "this": this,
            "formula": self,
            "true": True,
            "false": False,
            "file": SimpleNamespace(
                name=PurePosixPath(path).stem,
                hasProperty=note.__contains__,
                asLink=lambda: PurePosixPath(path).stem,
                hasLink=lambda target: _links_to(note, target),
            ),
            "date": _Date.of,
            "today": lambda: _Date.of(today),
            "number": int,
        }

    def __getattr__(self, name):
        return self.value(self._formulas[name])

    def value(self, expression):
        return eval(_compiled(expression), self._names)


def rows(vault, base_path, view_name, page=None, today=None):
    """Each row as its cells by their headings."""
    files = contents(vault)
    base, this = yaml.safe_load(files[base_path]), properties_of(files[page] if page else b"")
    this["file"] = page
    (view,) = (each for each in base["views"] if each["name"] == view_name)
    filters = [*base["filters"]["and"], *view.get("filters", {}).get("and", ())]
    notes = {
        path: _Row(base["formulas"], path, properties_of(content), this, today or START.date())
        for path, content in files.items()
        if path.endswith(".md")
    }
    found = [path for path in notes if all(map(notes[path].value, filters))]
    (sort,) = view["sort"]
    found.sort(
        key=lambda path: (str(notes[path].value(sort["property"])), path), reverse=sort["direction"] == "DESC"
    )
    return [
        {base["properties"][column]["displayName"]: notes[path].value(column) for column in view["order"]}
        for path in found[: view.get("limit")]
    ]


def shown_on(vault, page):
    """The rows of each view that a page embeds, by the view's name."""
    embeds = re.findall(r"!\[\[(.+\.base)#(.+)\]\]", (vault / page).read_text(encoding="utf-8"))
    return {name: rows(vault, base, name, page) for base, name in embeds}


def every_view(vault, page):
    """By the file's name and the view's. `page` is what `this` stands for."""
    return {
        (PurePosixPath(path).stem, view["name"]): rows(vault, path, view["name"], page)
        for path, content in contents(vault).items()
        if path.endswith(".base")
        for view in yaml.safe_load(content)["views"]
    }
