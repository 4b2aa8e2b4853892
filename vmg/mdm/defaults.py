"""The weights that come with the pack, which MODEL_CARD.md describes, and settings for fine-tuning them."""

from pathlib import Path

from ..training.settings import Settings

SHIPPED = Path(__file__).with_name("mdm.safetensors")
FINE_TUNING = Settings(steps=500, batch_size=64, learning_rate=3e-4, weight_decay=0.1, report_every=50)
