"""Video in, tables out."""
