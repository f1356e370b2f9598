"""The paper's four ways to perturb a subgraph for its self-supervised loss (section II-B3).

Each takes a probability, and returns the perturbed graph and the nodes over which the loss is taken.
"""

from collections.abc import Callable
from dataclasses import replace

import torch
from torch import Tensor

from ...models.gcn import Graph


def mask_nodes(graph: Graph, probability: float) -> tuple[Graph, Tensor]:
    masked = torch.rand_like(graph.nodes[:, 0]) < probability
    return replace(graph, nodes=graph.nodes * ~masked[:, None]), masked


def mask_attributes(graph: Graph, probability: float) -> tuple[Graph, Tensor]:
    return replace(graph, nodes=graph.nodes * (torch.rand_like(graph.nodes) >= probability)), _all(graph)


def add_noise(graph: Graph, probability: float) -> tuple[Graph, Tensor]:
    noise = torch.randn_like(graph.nodes) * (torch.rand_like(graph.nodes) < probability)
    return replace(graph, nodes=graph.nodes + noise), _all(graph)


def remove_edges(graph: Graph, probability: float) -> tuple[Graph, Tensor]:
    """Both directions of an edge go together."""
    draws = torch.rand((len(graph.nodes), len(graph.nodes)), device=graph.nodes.device)
    kept = draws[graph.edges.amin(0), graph.edges.amax(0)] >= probability
    return replace(graph, edges=graph.edges[:, kept], signs=graph.signs[kept]), _all(graph)


def _all(graph: Graph) -> Tensor:
    return torch.ones_like(graph.nodes[:, 0], dtype=torch.bool)


AUGMENTATIONS: dict[str, Callable[[Graph, float], tuple[Graph, Tensor]]] = {
    "node_masking": mask_nodes,
    "attribute_masking": mask_attributes,
    "noise": add_noise,
    "edge_removal": remove_edges,
}
