"""What the table tennis models learn from, and how they are scored."""
