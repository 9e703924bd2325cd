"""Labels, training and scoring."""
