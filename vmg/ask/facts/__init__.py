"""Answers from the measurements alone. Whatever is counted, timed, sided or ordered is answered here or not at all."""
