"""Text that goes into a file that spreadsheets open."""

import re

FORMULA_START = r"^[=+\-@\t\r]"


def spreadsheet_text(text: str) -> str:
    """A spreadsheet would run text that starts like a formula; an apostrophe keeps it text."""
    return f"'{text}" if re.match(FORMULA_START, text) else text
