"""What is said, and how: in new speech and in the footage's own sound."""
