"""HMInterp: the paper's diffusion model for transitions."""
