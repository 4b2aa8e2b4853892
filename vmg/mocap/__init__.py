"""Motion capture: BVH and HumanML3D files, and their skeletons as body landmarks."""
