"""Choosing a path through the graph."""
