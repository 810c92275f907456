"""Fill the templates, as a file that holds its own styles and scripts, or as a served page."""

from functools import cache
from importlib.resources import files
from operator import methodcaller
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from winnow.schemas.open_meteo import CREDIT
from winnow.views.wording import age, counted, figure

_TEMPLATES = Environment(
    loader=PackageLoader("winnow.views"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
_TEMPLATES.filters |= {"figure": figure, "counted": counted, "age": age}
_TEMPLATES.filters["data"] = methodcaller("data")
_TEMPLATES.globals |= {"weather_credit": CREDIT}


@cache
def script(last: str) -> str:
    """The charting library, the scripts that every page has, and then this one."""
    folder = files("winnow.views") / "scripts"
    names = "table.js", "pointer.js", "chart.js", last
    return "\n".join([get_plotlyjs(), *((folder / name).read_text("utf-8") for name in names)])


def page_text(template: str, **values: object) -> str:
    """A page for a server, which has the script at an address of its own."""
    return _TEMPLATES.get_template(template).render(**values)


def write_page(template: str, path: Path, **values: object) -> None:
    """Write a page that works offline."""
    parts = _TEMPLATES.get_template(template).generate(**values, script=Markup(script("file.js")))
    with path.open("w", encoding="utf-8") as file:
        file.writelines(parts)
