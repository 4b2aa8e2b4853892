"""The training loop, on accelerate.

Every batch takes its random numbers from the seed and its own place in the run. So resuming needs no generator
state, and two processes learn from the same batches as one process that accumulates over two.
"""

import math
import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Any, Protocol, TypeVar

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.state import AcceleratorState, PartialState
from accelerate.utils import send_to_device
from torch import nn

from ..errors import UserError
from ..progress import Progress, silent
from . import checkpoint
from .memory import explained
from .settings import OnReport, Report, Result, Settings

Example = TypeVar("Example")
Tensors = dict[str, torch.Tensor]

_TRAINING, _VALIDATION = 0, 1


class Task(Protocol[Example]):
    """What a model supplies. Parameters that need no gradient are frozen: neither changed nor saved."""

    name: str
    model: nn.Module
    examples: Sequence[Example]  # split whole into training and validation
    description: dict[str, Any]  # JSON that identifies the model and its data; it is stored with the weights
    optimizer: Callable[..., torch.optim.Optimizer]  # such as torch.optim.AdamW; its state must be tensors

    def batch(self, examples: Sequence[Example], size: int, random: np.random.Generator) -> Tensors:
        """Draw `size` samples from these examples."""

    def losses(self, batch: Tensors) -> Tensors:
        """Weighted scalars by name, whose sum is minimised. torch's random numbers are seeded."""


def split(examples: Sequence[Example], share: float, seed: int) -> tuple[list[Example], list[Example]]:
    """Training and validation examples. Training always keeps at least one."""
    order = np.random.default_rng(seed).permutation(len(examples))
    held = min(math.ceil(share * len(examples)), len(examples) - 1)
    return [examples[i] for i in order[held:]], [examples[i] for i in order[:held]]


def train(
    build: Callable[[], Task[Any]],
    output: Path,
    settings: Settings,
    progress: Progress = silent,
    on_report: OnReport | None = None,
    whole: bool = False,
) -> Result:
    """Train the task that `build` makes, and write its weights to `output`, a .safetensors file.

    A checkpoint beside `output` is written at every report and on cancelling, and is resumed when found.
    `on_report` gets the history so far. Only the main process writes files and calls back.
    With `whole`, the output holds the frozen weights too.
    """
    if output.suffix != ".safetensors" or output.is_dir():
        raise UserError(f"The output must be a file whose name ends in .safetensors, not {output}.")
    # The task is built in here because tensors that were made in inference mode can never be trained.
    with (
        explained("this training", "Lower the batch size and raise the accumulation, or use bf16 precision."),
        torch.inference_mode(False),
        torch.enable_grad(),
        _accelerator(settings) as accelerator,
    ):
        torch.manual_seed(settings.seed)
        run = _Run(build(), settings, accelerator, output.with_suffix(".checkpoint.safetensors"))
        main = accelerator.is_main_process
        if run.path.exists() and not settings.restart:
            run.resume()
        if (accelerator.gather(torch.tensor([run.step], device=accelerator.device)) != run.step).any():
            raise UserError(f"The machines disagree about {run.path}. Copy it from the first machine to the others.")
        while run.step < settings.steps:
            try:
                if main:
                    progress("Training", run.step, settings.steps)
            except BaseException:
                run.save()
                raise
            run.advance()
            if run.step % settings.report_every == 0 or run.step == settings.steps:
                run.report()
                if main:
                    run.save()
                    if on_report:
                        on_report(tuple(run.history))
        if main:
            weights = run.task.model.state_dict() if whole else run.weights()
            checkpoint.write(output, f"{run.task.name} weights", weights, run.identity)
            progress("Training", run.step, settings.steps)
        accelerator.wait_for_everyone()
    return Result(output, tuple(run.history))


@contextmanager
def _accelerator(settings: Settings) -> Iterator[Accelerator]:
    """A fresh accelerator that leaves neither its settings nor its seeds behind in a long-lived process."""
    # accelerate keeps the first device and precision of a process for good, and has no public way to forget them.
    earlier = [(state._shared_state, dict(state._shared_state)) for state in (AcceleratorState, PartialState)]
    for shared, _ in earlier:
        shared.clear()
    try:
        accelerator = Accelerator(cpu=settings.cpu, mixed_precision=settings.precision)
        if int(os.environ.get("WORLD_SIZE", 1)) > accelerator.num_processes:
            raise UserError("Several processes were launched, but there is no GPU. Add --cpu to train on the CPU.")
        device = accelerator.device
        with torch.random.fork_rng([] if device.type == "cpu" else [device], device_type=device.type):
            yield accelerator
    finally:
        for shared, values in earlier:
            shared.clear()
            shared.update(values)


class _Objective(nn.Module):
    """Makes a task's losses one forward pass, which accelerate wraps for precision and for several processes."""

    def __init__(self, task: Task[Any]) -> None:
        super().__init__()
        self.model, self.losses = task.model, task.losses

    def forward(self, batch: Tensors) -> Tensors:
        return self.losses(batch)


class _Run:
    """Everything that changes during training."""

    def __init__(self, task: Task[Any], settings: Settings, accelerator: Accelerator, path: Path) -> None:
        self.task, self.settings, self.accelerator, self.path = task, settings, accelerator, path
        self.examples = split(task.examples, settings.validation, settings.seed)
        self.batches_per_step = settings.accumulation * accelerator.num_processes
        self.identity = {
            **task.description,
            **{name: getattr(settings, name) for name in ("learning_rate", "weight_decay", "validation", "seed")},
            "samples_per_step": settings.batch_size * self.batches_per_step,
            "steps": settings.steps,
        }
        self.objective = accelerator.prepare(_Objective(task))
        self.trainable = [parameter for parameter in task.model.parameters() if parameter.requires_grad]
        groups = [
            {"params": [p for p in self.trainable if p.ndim > 1], "weight_decay": settings.weight_decay},
            {"params": [p for p in self.trainable if p.ndim <= 1], "weight_decay": 0.0},
        ]
        self.optimizer = accelerator.prepare(task.optimizer(groups, settings.learning_rate))
        self.step = 0
        self.history: list[Report] = []
        self.recent: list[dict[str, float]] = []  # each step's losses since the last report

    def advance(self) -> None:
        settings, accelerator = self.settings, self.accelerator
        warm = min(1.0, (self.step + 1) / (0.03 * settings.steps))
        for group in self.optimizer.param_groups:
            group["lr"] = settings.learning_rate * warm * (1 + math.cos(math.pi * self.step / settings.steps)) / 2
        self.objective.train()
        first = self.step * self.batches_per_step + accelerator.process_index * settings.accumulation
        seen = []
        for part in range(settings.accumulation):
            with nullcontext() if part == settings.accumulation - 1 else accelerator.no_sync(self.objective):
                losses = self._losses(_TRAINING, first + part)
                accelerator.backward(sum(losses.values()) / settings.accumulation)
            seen.append({name: loss.detach() for name, loss in losses.items()})
        self.recent.append(self._mean(seen))
        if not all(map(math.isfinite, self.recent[-1].values())):
            raise UserError(
                f"The loss stopped being a number at step {self.step + 1}. Restart with a lower learning rate"
                + (", or with bf16 precision." if settings.precision == "fp16" else ".")
            )
        accelerator.clip_grad_norm_(self.trainable, 1.0)
        self.optimizer.step()
        self.optimizer.zero_grad()
        self.step += 1

    @torch.no_grad()
    def report(self) -> None:
        self.objective.eval()
        batches = range(self.settings.validation_batches if self.examples[_VALIDATION] else 0)
        validation = self._mean([self._losses(_VALIDATION, index) for index in batches]) if batches else {}
        training = {name: float(np.mean([losses[name] for losses in self.recent])) for name in self.recent[0]}
        self.history.append(Report(self.step, training, validation))
        self.recent = []

    def _losses(self, subset: int, index: int) -> Tensors:
        random = np.random.default_rng([self.settings.seed, subset, index])
        torch.manual_seed(int(random.integers(2**63)))
        batch = self.task.batch(self.examples[subset], self.settings.batch_size, random)
        return self.objective(send_to_device(batch, self.accelerator.device))

    def _mean(self, losses: list[Tensors]) -> dict[str, float]:
        """Over these batches, and over the processes."""
        means = {name: torch.stack([each[name] for each in losses]).mean() for name in losses[0]}
        return {name: self.accelerator.reduce(mean, "mean").item() for name, mean in means.items()}

    def weights(self) -> Tensors:
        """The trainable parameters and the buffers. A tied parameter appears once."""
        model = self.task.model
        kept = {name for name, p in model.named_parameters() if p.requires_grad} | dict(model.named_buffers()).keys()
        return {name: tensor for name, tensor in model.state_dict().items() if name in kept}

    def save(self) -> None:
        tensors = {f"model/{name}": tensor for name, tensor in self.weights().items()}
        for index, moments in self.optimizer.state_dict()["state"].items():
            tensors |= {f"{index}/{name}": tensor for name, tensor in moments.items()}
        state = {
            "identity": self.identity,
            "step": self.step,
            "history": [asdict(report) for report in self.history],
            "recent": self.recent,
            "scaler": self.accelerator.scaler and self.accelerator.scaler.state_dict(),
        }
        checkpoint.write(self.path, f"{self.task.name} training state", tensors, state)

    def resume(self) -> None:
        tensors, state = checkpoint.read(self.path, f"{self.task.name} training state")
        if changed := _changes(state["identity"], self.identity):
            raise UserError(
                f"{self.path} is from a run with different {', '.join(changed)}. Go back to those to resume it, "
                "choose another output, or use restart to overwrite it."
            )
        parts: dict[str, Tensors] = defaultdict(dict)
        for key, tensor in tensors.items():
            part, name = key.split("/", 1)
            parts[part][name] = tensor
        self.task.model.load_state_dict(parts.pop("model"), strict=False)
        moments = {int(index): part for index, part in parts.items()}
        self.optimizer.load_state_dict({**self.optimizer.state_dict(), "state": moments})
        if self.accelerator.scaler and state["scaler"]:
            self.accelerator.scaler.load_state_dict(state["scaler"])
        self.step, self.recent = state["step"], state["recent"]
        self.history = [Report(**report) for report in state["history"]]


def _changes(then: Mapping[str, Any], now: Mapping[str, Any]) -> list[str]:
    differing = [name for name in now if then.get(name) != now[name]]
    return [f"{name} ({then[name]})" if isinstance(then.get(name), int | float) else name for name in differing]
