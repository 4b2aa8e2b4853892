"""Pre-trains the small HuMoCon's encoders on real footage: its losses, the codes in use, and held-out retrieval."""

import tempfile
from dataclasses import replace
from pathlib import Path

from vmg.humocon.defaults import PRESETS, Objective
from vmg.humocon.fit import train_encoders

from .shared import data, sample


def measure(output: Path) -> None:
    footage = [sample("dancer"), sample("pianist"), *sorted(data("footage").glob("*.mp4"))]
    settings = replace(PRESETS["small"].settings["encoders"], steps=400, batch_size=8, validation=0.25, report_every=50)
    settings = replace(settings, validation_batches=2)
    result, findings = train_encoders(
        output, footage, "small", Objective(), settings, print, on_report=lambda history: print(history[-1], flush=True)
    )
    first, last = result.history[0], result.history[-1]
    print(f"Weighted losses at steps {first.step} and {last.step}:")
    for name in first.training:
        print(
            f"{name:24} training {first.training[name]:.4f} to {last.training[name]:.4f}, "
            f"held out {first.validation[name]:.4f} to {last.validation[name]:.4f}"
        )
    print("Held out:", findings)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        measure(Path(folder, "encoders.safetensors"))


if __name__ == "__main__":
    main()
