"""Analysed footage, and the cache that keeps it."""
