"""Readers that find labelled sets under the folders given as --data."""
