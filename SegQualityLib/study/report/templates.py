"""The HTML templates, in which users' text stays text."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import jinja2

from ...pipeline.pictures.legend import BACKGROUND, KEY
from ...wording import counted
from ..execution.fingerprints import versions
from ..presenting import in_unit


def render(name: str, target: Path, length_unit: str, **values: Any) -> None:
    """Write the page `name`.html.jinja."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"counted": counted, "in_unit": lambda text: in_unit(text, length_unit)}
    environment.policies["json.dumps_kwargs"] = {
        "separators": (",", ":"),
        "allow_nan": False,
        "ensure_ascii": False,
    }
    environment.globals |= {"key": KEY, "background": BACKGROUND, "versions": versions()}
    with target.open("w", encoding="utf-8", errors="backslashreplace") as file:
        file.writelines(environment.get_template(f"{name}.html.jinja").generate(values))
