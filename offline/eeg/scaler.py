"""From an extractor's features to the network's inputs. The exported graph does the same."""

import warnings
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ...devices.events import Floats, Ints
from ...models.eeg import nodes
from ...models.eeg.nodes import QUANTITIES

CLIP = 4.0
FEATURES = 2 * QUANTITIES + 1


@dataclass(frozen=True)
class Scaler:
    nodes: Ints
    """Those that the training data have. The model takes no feature of any other."""
    centre: Floats
    """(nodes, 2 QUANTITIES)."""
    mix: Floats
    """Scales each node's features, and takes a site's overall level out of them: (nodes, 2 QUANTITIES, the same)."""

    @classmethod
    def fit(cls, values: np.typing.NDArray[np.float32]) -> Scaler:
        """Sites share their scales, so that the pattern over the scalp survives. A change from calm keeps its zero."""
        seen = np.flatnonzero(~np.isnan(values[:, nodes.FLAGS]).all(0))
        newest = values[:, : nodes.EPOCH_COLUMNS].reshape(-1, *nodes.EPOCH_SHAPE)[:, -1, seen].astype(float)
        scalp = seen < len(nodes.SITES)
        mix = np.tile(np.eye(2 * QUANTITIES), (len(seen), 1, 1))
        # The level depends on the amplifier, the electrode and the skull, and the spectrum's shape far less.
        mix[scalp, :QUANTITIES, :QUANTITIES] -= 1 / QUANTITIES
        with warnings.catch_warnings(action="ignore"):  # A feature may be missing throughout.
            centre = np.nan_to_num(np.nanmean(newest, 0))
            centre[:, QUANTITIES:] = 0.0
            mixed = np.einsum("wnf,nfg->wng", np.nan_to_num(newest - centre), mix)
            power = np.nanmean(np.where(np.isnan(newest), np.nan, mixed**2), 0)
            power[scalp] = np.nanmean(power[scalp], 0)
        return cls(seen, centre, mix * np.where(power > 1e-12, power, np.inf)[:, None] ** -0.5)

    @property
    def sites(self) -> int:
        return int((self.nodes < len(nodes.SITES)).sum())

    @property
    def columns(self) -> Ints:
        """Among `nodes.NAMES`: the epochs of its nodes, their flags, and its sites' earlier windows."""
        epochs = np.arange(nodes.EPOCH_COLUMNS).reshape(nodes.EPOCH_SHAPE)[:, self.nodes]
        earlier = np.arange(len(nodes.NAMES))[nodes.EARLIER].reshape(-1, QUANTITIES)[self.nodes[: self.sites]]
        return np.concatenate((epochs.ravel(), nodes.FLAGS.start + self.nodes, earlier.ravel()))

    def __call__(self, values: Tensor, memory: Tensor | float) -> tuple[Tensor, Tensor]:
        """Inputs (windows, EPOCHS, nodes, FEATURES) and the node mask, from `values` (windows, nodes.NAMES).

        `memory` is the earlier window's share in each site's change from calm.
        """
        centre, mix, sites = values.new_tensor(self.centre), values.new_tensor(self.mix), self.sites
        epochs = values[:, : nodes.EPOCH_COLUMNS].reshape(-1, *nodes.EPOCH_SHAPE)[:, :, self.nodes]
        earlier = values[:, nodes.EARLIER].reshape(-1, 1, len(nodes.SITES), QUANTITIES)[:, :, self.nodes[:sites]]
        centred = (epochs - centre).nan_to_num()
        changes = centred[:, :, :sites, QUANTITIES:].clone()
        centred[:, :, :sites, QUANTITIES:] = changes + memory * (earlier.nan_to_num() - changes)
        flags = values[:, nodes.FLAGS][:, self.nodes]
        scaled = torch.einsum("btnf,nfg->btng", centred, mix).clamp(-CLIP, CLIP)
        recorded = flags.nan_to_num()[:, None, :, None].expand(-1, nodes.EPOCHS, -1, 1)
        return torch.cat((scaled, recorded), 3), (~flags.isnan()).to(values.dtype)
