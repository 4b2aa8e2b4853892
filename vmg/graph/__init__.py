"""Which frames can follow which."""
