"""Football's labels, drawn examples and scores."""
