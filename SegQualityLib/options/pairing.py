"""Options that say which segments are compared, and which with which."""

from dataclasses import dataclass

from .fields import by_name, listed, option


@dataclass(frozen=True)
class PairingOptions:
    """Which segments to compare"""

    segments: tuple[str, ...] | None = option(
        None,
        lambda value: tuple(map(str, listed(value))),
        "Only these segments, by name or label value.",
        many=True,
    )
    pairs: dict[str, str] | None = option(
        None, by_name(str), "Which segment goes with which, as reference=candidate.", many=True
    )
