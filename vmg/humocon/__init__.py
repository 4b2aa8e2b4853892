"""HuMoCon: concepts of movement, discovered in motion and video, and a language model that reads them."""
