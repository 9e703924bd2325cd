"""What the badminton models learn from, and how they are scored."""
