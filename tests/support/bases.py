"""What a page shows in Obsidian, by the documented rules of Bases, for the few expressions that our views use."""

import re
from pathlib import PurePosixPath
from types import SimpleNamespace

import yaml

from tests.support.helpers import contents


class _Properties(dict):
    __getattr__ = dict.get


def properties_of(content):
    front = re.match(r"---\n(.*?)\n---\n", content.decode("utf-8-sig").replace("\r\n", "\n"), re.DOTALL)
    return _Properties(yaml.safe_load(front[1]) if front else {})


def _links_to(note, path):
    """Whether a property has a link to a file, by its whole path or the end of it."""
    targets = re.findall(r"\[\[([^\[\]|#]+)", str(list(note.values())))
    return any(f"/{path}".endswith(f"/{target}.md") for target in targets)


def _value(expression, path, note, this):
    python = expression.replace("&&", " and ").replace("||", " or ").replace(".reverse()", "[::-1]")
    python = re.sub(r"!(?!=)", " not ", re.sub(r"\bif\(", "choose(", python))
    names = {
        "note": note,
        "this": this,
        "true": True,
        "file": SimpleNamespace(
            hasProperty=note.__contains__,
            asLink=lambda: PurePosixPath(path).stem,
            hasLink=lambda target: _links_to(note, target),
        ),
        "choose": lambda test, one, other: one if test else other,
        "date": lambda time: SimpleNamespace(format=lambda _pattern: str(time)[:10]),
    }
    return eval(python.strip(), names)


def rows(vault, base_path, view_name, page=None):
    """Each row as its cells by their headings."""
    files = contents(vault)
    base, this = yaml.safe_load(files[base_path]), properties_of(files[page] if page else b"")
    this["file"] = page
    (view,) = (each for each in base["views"] if each["name"] == view_name)
    filters = [*base["filters"]["and"], *view.get("filters", {}).get("and", ())]
    notes = {path: properties_of(content) for path, content in files.items() if path.endswith(".md")}
    found = [path for path in notes if all(_value(each, path, notes[path], this) for each in filters)]
    found.sort(key=lambda path: (str(notes[path][view["sort"][0]["property"][5:]]), path), reverse=True)

    def cell(path, column):
        source, _, name = column.partition(".")
        expression = {"file": "file.asLink()", "note": column}.get(source) or base["formulas"][name]
        return _value(expression, path, notes[path], this)

    return [
        {base["properties"][column]["displayName"]: cell(path, column) for column in view["order"]}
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
