"""A page: one HTML file that works offline."""

from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from winnow.views.wording import counted, figure


def render(template: str, path: Path, **values: object) -> None:
    """Write a page that holds its own styles and charting library."""
    templates = Environment(
        loader=PackageLoader("winnow.views"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    templates.filters |= {"figure": figure, "counted": counted}
    with path.open("w", encoding="utf-8") as file:
        file.writelines(
            templates.get_template(template).generate(**values, plotly=Markup(get_plotlyjs()))
        )
