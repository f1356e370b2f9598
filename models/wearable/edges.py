"""The edges of the GCN's subgraph, for training it and for adding a person's windows to it."""

import numpy as np

from ...devices.events import Floats, Ints

NEAREST, FARTHEST = 2, 1


def signed_adjacency(features: Floats, labels: Ints) -> Floats:
    """Section II-A of the paper, as a symmetric matrix of -1, 0 and 1. `labels` is -1 for an unlabelled node.

    A labelled node links to its nearest of the same label and its farthest labelled one, an unlabelled node to any.
    """
    directions = features / np.linalg.norm(features, axis=1, keepdims=True).clip(1e-12)
    alike, free, nodes = directions @ directions.T, (labels < 0)[:, None], np.arange(len(labels))
    adjacency = np.zeros(alike.shape)
    for sign, count, allowed in ((-1, FARTHEST, labels[None] >= 0), (1, NEAREST, labels[None] == labels[:, None])):
        scores = np.where(free | allowed, sign * alike, -np.inf)
        scores[nodes, nodes] = -np.inf
        for _ in range(count):
            partners = scores.argmax(1)
            found = np.isfinite(scores[nodes, partners])
            adjacency[nodes[found], partners[found]] = adjacency[partners[found], nodes[found]] = sign
            scores[nodes, partners] = -np.inf
    return adjacency
