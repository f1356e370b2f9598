"""The subgraph GCN of Ziogas et al. (ICASSP 2025), for training. The monitor runs its ONNX export instead.

It departs from the paper so that it can run live: a new window takes edges from the subgraph and gives none back, and
subgraph nodes carry their label as an input. Each layer also has a weight for the node itself, since a window's own
features would otherwise be a quarter of what it sees.
"""

import warnings
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from .wearable import edges as subgraph_edges
from .wearable.edges import FARTHEST, NEAREST

# It warns of a layer of its own that is not used here.
with warnings.catch_warnings(action="ignore", category=FutureWarning):
    from torch_geometric.nn import GCNConv

LAYERS, HIDDEN = 3, 96


@dataclass(frozen=True)
class Graph:
    nodes: Tensor
    """Features, then a one-hot label that is all zero where none is known: (nodes, features + classes)."""
    edges: Tensor
    """Source and target: (2, edges)."""
    signs: Tensor
    """+1 between near nodes and -1 between far ones: (edges,)."""


def similarity(queries: Tensor, references: Tensor) -> Tensor:
    """Cosine similarity, in float64 so that near ties fall the same way everywhere: (queries, references)."""
    return nn.functional.normalize(queries.double()) @ nn.functional.normalize(references.double()).T


def signed_adjacency(features: Tensor, labels: Tensor) -> Tensor:
    return features.new_tensor(subgraph_edges.signed_adjacency(features.double().cpu().numpy(), labels.cpu().numpy()))


def subgraph(nodes: Tensor, adjacency: Tensor) -> Graph:
    edges = adjacency.nonzero().T
    return Graph(nodes, edges, adjacency[edges[0], edges[1]])


def attach(graph: Graph, features: Tensor) -> Graph:
    """Append windows without labels, each with edges from its nearest and farthest nodes of `graph`."""
    count, width = features.shape
    alike = similarity(features, graph.nodes[:, :width])
    sources = torch.cat((alike.topk(NEAREST).indices, alike.topk(FARTHEST, largest=False).indices), 1)
    targets = (len(graph.nodes) + torch.arange(count, device=features.device)).repeat_interleave(NEAREST + FARTHEST)
    signs = features.new_tensor([1.0] * NEAREST + [-1.0] * FARTHEST).repeat(count)
    return Graph(
        torch.cat((graph.nodes, nn.functional.pad(features, (0, graph.nodes.shape[1] - width)))),
        torch.cat((graph.edges, torch.stack((sources.flatten(), targets))), 1),
        torch.cat((graph.signs, signs)),
    )


class SubgraphGCN(nn.Module):
    def __init__(self, inputs: int, outputs: int, dropout: float, linked: bool = True) -> None:
        """One that is not `linked` ignores all edges, which shows what the graph buys."""
        super().__init__()
        self._linked = linked
        widths = [inputs] + [HIDDEN] * (LAYERS - 1)
        self.convolutions = nn.ModuleList(GCNConv(width, HIDDEN, normalize=False) for width in widths)
        self.roots = nn.ModuleList(nn.Linear(width, HIDDEN, bias=False) for width in widths)
        self.head = nn.Linear(HIDDEN, outputs)
        self.projector = nn.Linear(HIDDEN, HIDDEN)
        self._dropout = dropout

    def forward(self, graph: Graph) -> Tensor:
        """Each node's embedding: (nodes, HIDDEN). Degrees count edges of either sign, or they could be negative."""
        loops = torch.arange(len(graph.nodes), device=graph.nodes.device)
        kept = slice(None if self._linked else 0)
        edges = torch.cat((graph.edges[:, kept], loops.expand(2, -1)), 1)
        scale = torch.bincount(edges[1]).to(graph.nodes.dtype).rsqrt()
        weights = torch.cat((graph.signs[kept], torch.ones_like(scale))) * scale[edges[0]] * scale[edges[1]]
        hidden = graph.nodes
        for convolution, root in zip(self.convolutions, self.roots, strict=True):
            hidden = torch.tanh(convolution(hidden, edges, weights) + root(hidden))
            if self.training:
                # On a CPU, torch's own dropout takes a sixth of all training.
                hidden = hidden * torch.rand_like(hidden).ge_(self._dropout).div_(1 - self._dropout)
        return hidden
