"""What the person does in the footage: segments, their names, and descriptions in words."""
