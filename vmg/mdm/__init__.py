"""The Motion Diffusion Model, which fills a gap between 2D poses."""
