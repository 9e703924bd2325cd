"""Text that goes into a file that spreadsheets open."""


def spreadsheet_text(text: str) -> str:
    """A spreadsheet would run text that starts like a formula; an apostrophe keeps it text."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text
