"""Video Motion Graphs: re-order footage of a person into a new video."""
