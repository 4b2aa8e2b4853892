"""A learned space in which movement lies near the sound or the words that go with it."""
