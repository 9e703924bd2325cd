"""The templates, and how values read in them. Everything is escaped."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from shotbook.pipeline.footage import span_of

UNITS = {"_kmh": " (km/h)", "_m": " (m)", "_s": " (s)"}
NAMES = ("player", "code")  # Shown as they are.


def heading(column: str) -> str:
    stem, _, unit = column.rpartition("_")
    text = stem + UNITS[f"_{unit}"] if stem and f"_{unit}" in UNITS else column
    return text.replace("rally_shots", "shots in a rally").replace("_", " ").capitalize()


def shown(value: Any, column: str = "") -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.0f}" if column == "speed_kmh" else f"{value:.1f}"
    if isinstance(value, int):
        return f"{value:,}"
    return "\u2013" if value is None else str(value) if column in NAMES else str(value).replace("_", " ")


def clock(time_s: float | None) -> str:
    minutes, seconds = divmod(int(time_s or 0), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}" if minutes >= 60 else f"{minutes}:{seconds:02}"


TEMPLATES = Environment(
    loader=PackageLoader("shotbook.viewer"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters |= {"heading": heading, "shown": shown, "clock": clock, "span": span_of}


def render(template: str, **values: Any) -> str:
    return TEMPLATES.get_template(f"{template}.html").render(values)
