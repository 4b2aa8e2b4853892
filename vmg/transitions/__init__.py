"""Hiding jumps: guide poses, the morph, and rendering."""
