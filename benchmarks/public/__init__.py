"""Settings for public data. A template has `$data` for its folder, and `$more` for more lines."""

from pathlib import Path
from string import Template
from tempfile import TemporaryDirectory

from winnow.config import load_settings
from winnow.schemas.settings import Settings


def settings_text(template: str, data: Path, more: str = "", **others: object) -> str:
    text = Template((Path(__file__).parent / f"{template}.toml").read_text(encoding="utf-8"))
    return text.substitute(others, data=data.resolve(), more=more)


def settings_of(template: str, data: Path, more: str = "", **others: object) -> Settings:
    with TemporaryDirectory() as folder:
        config = Path(folder) / "winnow.toml"
        config.write_text(settings_text(template, data, more, **others), encoding="utf-8")
        return load_settings(config)
