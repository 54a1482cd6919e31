"""Showing text that may hold the names of users' nodes and segments."""

import html
from typing import Any

PROBLEM_STYLE = "background: rgba(213, 94, 0, 50); border-radius: 3px; padding: 5px;"
NOTE_STYLE = "background: rgba(0, 114, 178, 30); border-radius: 3px; padding: 5px;"


def say(label: Any, text: str, style: str = "") -> None:
    """Show `text` in a plain-text label, which is hidden while there is none."""
    label.text = text
    label.styleSheet = style
    label.visible = bool(text)


def tooltip(text: str) -> str:
    """Qt wraps only rich text, and would take a name such as <b> for markup."""
    return f"<p>{html.escape(text)}</p>"
