"""What the batting model learns from, and how it is scored."""
