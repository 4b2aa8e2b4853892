"""Signal analysis for music and speech. It works a block at a time, so that memory hardly grows with the length."""
