"""Diving's labels and scores."""
