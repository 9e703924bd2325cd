"""One recipe for each trainable model: its data, network, loss and score."""
