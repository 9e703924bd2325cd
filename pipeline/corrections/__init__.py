"""What users put right. It is kept apart from predictions, and laid over them whenever they are read."""
