"""Questions about movement: what is asked about, what is measured in it, and the answers."""
