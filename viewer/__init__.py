"""The local web page, and the report that is sent to a coach."""
