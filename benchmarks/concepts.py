"""Pre-trains the small HuMoCon's encoders on real footage: its losses, the codes in use, and held-out retrieval."""

import tempfile
from dataclasses import replace
from pathlib import Path

from vmg.humocon.defaults import PRESETS, Objective
from vmg.humocon.fit import train_encoders

from .shared import data, sample


def measure(folder: Path) -> None:
    footage = [sample("dancer"), sample("pianist"), *sorted(data("footage").glob("*.mp4"))]
    settings = replace(PRESETS["small"].settings["encoders"], steps=400, batch_size=8, validation=0.25, report_every=50)
    settings = replace(settings, validation_batches=2)
    (untrained, _), (trained, findings) = (
        train_encoders(folder / f"{each.steps}.safetensors", footage, "small", Objective(), each, print)
        for each in (replace(settings, steps=1, learning_rate=1e-9), settings)
    )
    print("Weighted held-out losses: untrained, then at steps", *(report.step for report in trained.history))
    for name in trained.history[0].validation:
        print(f"{name:24}", *(f"{report.validation[name]:.4f}" for report in (*untrained.history, *trained.history)))
    print("Held out:", findings)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        measure(Path(folder))


if __name__ == "__main__":
    main()
