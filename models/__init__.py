"""Networks and their shipped weights: tensors in, tensors out."""
