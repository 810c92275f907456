"""Write the JSON Schemas, and the tables in the pages under docs.

Run it after a change in winnow/schemas or in a kind. With --check it only names the files that
are out of date.
"""

import json
import re
import sys
from collections.abc import Iterator
from datetime import date, datetime
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from winnow.feeds.draft import known
from winnow.kinds.registry import KINDS
from winnow.schemas import advice, inputs, mapping, outputs, series, settings

DOCS = Path(__file__).parent.parent / "docs"
MODULES = known, advice, inputs, mapping, outputs, series, settings
MODELS = {name: value for module in MODULES for name, value in vars(module).items()}
SERIES_FIELDS = {
    name: field
    for kind in KINDS.values()
    for name, field in kind.options.table.model_fields.items()
}
MODELS |= {
    f.annotation.__name__: f.annotation
    for f in SERIES_FIELDS.values()
    if isinstance(f.default, BaseModel)
}
DRAFT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
MARKED = re.compile(r"(<!-- generated: (\w+)(?: less (\w+))? -->\n).*?(<!-- end -->)", re.DOTALL)
PLAIN = {
    str: "text",
    float: "number",
    int: "integer",
    bool: "boolean",
    datetime: "time",
    date: "date",
}


def json_schemas() -> Iterator[tuple[str, dict[str, Any]]]:
    for topic, message in inputs.MESSAGES.items():
        one = {"$ref": "#/$defs/message"}
        record = {"title": topic, "oneOf": [one, {"type": "array", "items": one}]}
        yield topic, DRAFT | record | {"$defs": {"message": message.model_json_schema()}}
    for topic, message in outputs.OUTPUTS.items():
        yield topic, DRAFT | message.model_json_schema(mode="serialization")


def table(model: type[BaseModel], less: type[BaseModel] | None) -> str:
    """The fields of a model, apart from those that the table of `less` gives."""
    is_setting, by_kind = issubclass(model, series.Table), model is series.Series
    rows = [["Setting", *["Kinds"] * by_kind, "Default"] if is_setting else ["Field", "Type"]]
    rows = [[*rows[0], "Meaning"], ["---"] * (len(rows[0]) + 1)]
    for name, field in (SERIES_FIELDS if by_kind else model.model_fields).items():
        if (less and name in less.model_fields) or (by_kind and name == "name"):
            continue
        assert field.description, f"{model.__name__}.{name} needs a docstring"
        meaning = " ".join(field.description.split())
        if is_setting:
            if choices := ", ".join(f"`{choice}`" for choice in _choices(field.annotation)):
                meaning += f" One of {choices}."
            cells = [*[_kinds(name)] * by_kind, _default(field), meaning]
        else:
            cells = [_type(field.annotation) + _when_it_has_no_value(model, field), meaning]
        rows.append([f"`{field.alias or name}`", *cells])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def kinds_table() -> str:
    rows = [["Kind", "Topic", "Field", "`resolution`", "`objective`"], ["---"] * 5]
    for name, kind in KINDS.items():
        resolutions = ", ".join(f"`{r}`" if r else "none" for r in kind.options.resolutions)
        own = [f"`{cell}`" for cell in (kind.topic, kind.field, kind.measure.usual_objective)]
        topic, field, objective = ["its members'"] * 3 if kind.options.takes("members") else own
        rows.append([f"`{name}`", topic, field, resolutions, objective])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def _section(name: str, less: str | None) -> str:
    return kinds_table() if name == "Kinds" else table(MODELS[name], MODELS.get(less))


def _kinds(setting: str) -> str:
    names = [name for name, kind in KINDS.items() if kind.options.takes(setting)]
    others = "".join(f" but {name}" for name in KINDS if name not in names)
    return f"all{others}" if len(names) >= len(KINDS) - 1 else ", ".join(names)


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    default = field.get_default(call_default_factory=True)
    unsaid = default is None or default in ((), {}) or isinstance(default, BaseModel)
    return "" if unsaid else f"`{json.dumps(default)}`"


def _choices(annotation: Any) -> list[str]:
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [choice for part in get_args(annotation) for choice in _choices(part)]


def _when_it_has_no_value(model: type[BaseModel], field: FieldInfo) -> str:
    """What follows a message field's type, if the field may be left out or be null."""
    is_input = issubclass(model, inputs.Input)
    may_be_absent = not field.is_required() if is_input else bool(field.exclude_if)
    if may_be_absent:
        return ", optional"
    return " or null" * (type(None) in get_args(field.annotation))


def _type(annotation: Any) -> str:
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType, Annotated):
        return _type(parts[0])
    if origin is Literal:
        spelt = (choice if isinstance(choice, str) else json.dumps(choice) for choice in parts)
        return " or ".join(f"`{choice}`" for choice in spelt)
    if origin in (list, dict):
        return f"list of {_type(parts[0])}" if origin is list else "object"
    return PLAIN.get(annotation) or f"[{annotation.__name__}](#{annotation.__name__.lower()})"


def files() -> Iterator[tuple[Path, str]]:
    for topic, schema in json_schemas():
        yield (
            DOCS / f"schemas/{topic}.json",
            json.dumps(schema, indent=2, ensure_ascii=False) + "\n",
        )
    for page in (DOCS / f"{name}.md" for name in ("settings", "messages", "formats", "weather")):
        text = page.read_text(encoding="utf-8")
        yield page, MARKED.sub(lambda m: m[1] + _section(m[2], m[3]) + m[4], text)


if __name__ == "__main__":
    stale = {p: text for p, text in files() if not p.exists() or p.read_text("utf-8") != text}
    if "--check" in sys.argv and stale:
        sys.exit(f"Run scripts/make_reference.py. Out of date: {', '.join(p.name for p in stale)}")
    for path, text in stale.items():
        path.write_text(text, encoding="utf-8")
