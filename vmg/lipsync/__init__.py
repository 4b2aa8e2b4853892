"""Moving the lips in a video to new speech."""
