"""Many questions about one clip in one pass of the language model.

They form a tree: the clip and whatever else they begin with alike appear once, and a token attends only to its
ancestors. Each answer gets the loss that it would get alone.
"""

from collections.abc import Sequence

import numpy as np
import torch

Exchange = tuple[Sequence[int], Sequence[int]]  # the tokens of a prompt and of its answer


def packed(prefixes: Sequence[int], exchanges: Sequence[Sequence[Exchange]]) -> dict[str, torch.Tensor]:
    """For each clip, the exchanges after a prefix of so many places, whose `tokens` are left at zero.

    `sees` is [batch, length, length]; each row of `targets` is a clip, a place and the token that follows it.
    """
    trees, targets = [], []
    for row, (prefix, some) in enumerate(zip(prefixes, exchanges, strict=True)):
        places: dict[tuple[int, int], int] = {(place - 1, 0): place for place in range(prefix)}  # by parent and token
        for prompt, answer in some:
            place = prefix - 1
            for index, token in enumerate([*prompt, *answer[:-1]], 1):
                place = places.setdefault((place, token), len(places))
                if index >= len(prompt):
                    targets.append((row, place, answer[index - len(prompt)]))
        trees.append(places)
    length = max(map(len, trees))
    tokens, sees = np.zeros((len(trees), length), np.int64), np.tile(np.eye(length, dtype=bool), (len(trees), 1, 1))
    for row, places in enumerate(trees):
        for (parent, token), place in places.items():
            tokens[row, place] = token
            if parent >= 0:
                sees[row, place] |= sees[row, parent]
    return {"tokens": torch.from_numpy(tokens), "sees": torch.from_numpy(sees), "targets": torch.tensor(targets)}
