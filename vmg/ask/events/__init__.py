"""What a person does and when, measured from their track.

Each kind of movement has one quantity that rises and falls with it, in torso lengths or radians, and a test of the
posture at its peak. Heights come from the picture, and so hold from any side; depth is trusted as little as possible.
"""
