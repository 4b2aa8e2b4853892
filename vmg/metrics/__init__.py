"""Scores of a rendered video, with or without a real one to compare it with."""
