"""ReferenceDecoder: latents to frames, with the detail that the VAE loses taken from real frames."""
