"""Motion capture: BVH files, and their skeletons as body landmarks."""
