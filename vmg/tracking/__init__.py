"""Finding and following the person: landmarks and a mask."""
