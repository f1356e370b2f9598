"""GraphEmotionNet (Wierciński et al., Sensors 2022), for training. The monitor runs its ONNX export instead.

The layers are GraphSleepNet's (Jia et al., IJCAI 2020). They depart from it so that one network can serve any montage,
live: the epochs end at the present; an absent node takes no part in any sum; and the attentions and the read-out are
scaled so that they do not shrink with the number of nodes. Shapes: B windows, T epochs, N nodes, F features, C filters.
"""

import torch
from torch import Tensor, nn

from .nodes import EPOCHS

ORDER, FILTERS, KERNEL, HIDDEN = 3, 10, 3, 16
ABSENT = -1e4
"""Added before a softmax, where it gives a weight of exactly 0."""
_SPARSITY = 0.001


def _parameter(*shape: int, scale: float) -> nn.Parameter:
    return nn.Parameter(scale * torch.randn(shape))


class LearnedGraph(nn.Module):
    """A_mn = softmax_n(ReLU(w . |x_m - x_n| + b)), on each node's mean over the epochs.

    The paper has no b. Its loss then drives w below 0, where the ReLU leaves a uniform graph without a gradient.
    """

    def __init__(self, features: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.full((features,), -2 / features))
        self.bias = nn.Parameter(torch.tensor(4.0))

    def forward(self, x: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """The graph (B, N, N), and its loss as a mean over nodes and features: a sum would swamp the cross-entropy."""
        mean = x.mean(1)
        gaps = (mean[:, :, None] - mean[:, None]).abs()
        scores = torch.relu(gaps @ self.weight + self.bias) + ABSENT * (1 - mask[:, None])
        graph, lengths = scores.softmax(2) * mask[:, :, None], mean.square().sum(2)
        distances = (lengths[:, :, None] + lengths[:, None] - 2 * mean @ mean.mT) / mean.shape[2]
        loss = (graph * (distances + _SPARSITY * graph)).sum() / mask.sum()
        return graph, loss


class Attention(nn.Module):
    """softmax(V sigmoid(L R + b)) among the `size` items of one axis, where L is contracted over the other axis."""

    def __init__(self, size: int, other: int, features: int) -> None:
        super().__init__()
        self.over_other = nn.Parameter(torch.full((other,), 1 / other))
        self.mix = _parameter(features, other, scale=(features * other) ** -0.5)
        self.over_features = _parameter(features, scale=features**-0.5)
        self.bias = nn.Parameter(torch.zeros(size, size))
        self.values = _parameter(size, size, scale=0.1 * size**-0.5)

    def forward(self, x: Tensor, mask: Tensor | float = 1.0) -> Tensor:
        """The scores (B, size, size) before the softmax, from `x` (B, size, other, F)."""
        left, right = self.over_other @ x @ self.mix, x @ self.over_features
        return self.values @ (torch.sigmoid(left @ right.mT + self.bias) * mask)


class GraphEmotionNet(nn.Module):
    def __init__(self, sites: int, further: int, features: int, classes: int, dropout: float) -> None:
        """The nodes are `sites` on the scalp, then `further` ones, whose features mean something else."""
        super().__init__()
        nodes, self.sites = sites + further, sites
        self.translation = nn.Parameter(torch.eye(features).repeat(further, 1, 1))
        self.memory = nn.Parameter(torch.tensor(0.0))
        """How far the earlier window's share in the inputs is above a half."""
        self.graph = LearnedGraph(features)
        self.temporal = Attention(EPOCHS, nodes, features)
        self.spatial = Attention(nodes, EPOCHS, features)
        self.chebyshev = nn.Linear(features, ORDER * FILTERS, bias=False)
        self.convolution = nn.Linear(KERNEL * FILTERS, FILTERS)
        self.residual = nn.Linear(features, FILTERS, bias=False)
        self.norm = nn.LayerNorm(FILTERS)
        self.dense = nn.Linear(nodes * FILTERS, HIDDEN)
        self.dropout = nn.Dropout(dropout)
        self.head = nn.Linear(HIDDEN, classes)

    def forward(self, x: Tensor, mask: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Logits (B, classes), the graph and its loss, from `x` (B, T, N, F) and `mask` (B, N), 1 where present."""
        further = torch.einsum("btnf,nfg->btng", x[:, :, self.sites :], self.translation)
        x = torch.cat((x[:, :, : self.sites], further), 2) * mask[:, None, :, None]
        graph, loss = self.graph(x, mask)

        # Each epoch keeps its place and gains a weighted mean of them all.
        attended = x + (self.temporal(x).softmax(2) @ x.flatten(2)).view_as(x)
        scores = self.spatial(attended.transpose(1, 2), mask[:, :, None]) + ABSENT * (1 - mask[:, None])
        attention = scores.softmax(2) * mask.sum(1)[:, None, None]

        filtered = self.chebyshev(attended).unflatten(3, (ORDER, FILTERS))
        spread = torch.relu(torch.einsum("bkmn,btmkc->btnc", chebyshev(graph) * attention[:, None], filtered))
        padded = nn.functional.pad(spread, (0, 0, 0, 0, KERNEL - 1, 0))
        past = torch.cat([padded[:, at : at + EPOCHS] for at in range(KERNEL)], 3)
        block = self.norm(torch.relu(self.convolution(past) + self.residual(x))).mean(1)

        hidden = torch.relu(self.dense((block * self._shares(mask)[:, :, None]).flatten(1)))
        return self.head(self.dropout(hidden)), graph, loss

    def _shares(self, mask: Tensor) -> Tensor:
        """The sites that are present stand in for those that are not. The further nodes stand for themselves."""
        scalp = mask[:, : self.sites]
        return torch.cat((scalp * (self.sites / scalp.sum(1, keepdim=True)).sqrt(), mask[:, self.sites :]), 1)


def chebyshev(graph: Tensor) -> Tensor:
    """T_k (B, ORDER, N, N) of the scaled Laplacian. The rows of A sum to 1, so that is 2 (I - A) / 2 - I = -A."""
    terms = [torch.eye(graph.shape[1], dtype=graph.dtype, device=graph.device).expand_as(graph), -graph]
    while len(terms) < ORDER:
        terms.append(2 * terms[1] @ terms[-1] - terms[-2])
    return torch.stack(terms, 1)
