"""What the editor shows on the nodes: plain data, pictures on demand, and uploads."""
