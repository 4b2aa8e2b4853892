"""Muon, in single precision: torch's own needs version 2.9 and bfloat16, which is slow on most CPUs."""

from typing import Any

import torch


class Muon(torch.optim.Optimizer):
    """Steps along each matrix's orthogonalised momentum, scaled like an AdamW step. Vectors step as in Adam."""

    def __init__(self, groups: list[dict[str, Any]], lr: float) -> None:
        super().__init__(groups, {"lr": lr})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for parameter in group["params"]:
                gradient, state = parameter.grad, self.state[parameter]
                if not state:
                    state["momentum"] = torch.zeros_like(gradient)
                    if gradient.ndim == 1:
                        state["power"] = gradient.square()
                direction = gradient.lerp(state["momentum"].lerp_(gradient, 0.05), 0.95)
                if gradient.ndim == 1:
                    direction /= state["power"].lerp_(gradient.square(), 0.01).sqrt() + 1e-10
                else:
                    matrix = direction.flatten(1)
                    direction = _orthogonalised(matrix).reshape(gradient.shape) * 0.2 * max(matrix.shape) ** 0.5
                parameter.mul_(1 - group["lr"] * group["weight_decay"]).sub_(direction, alpha=group["lr"])


def _orthogonalised(matrix: torch.Tensor) -> torch.Tensor:
    """The matrix with its singular values brought near 1, by Keller Jordan's Newton-Schulz iteration."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), matrix, beta=3.4445)
    return matrix
