"""The usual way to an estimate: NeuroKit2 on the last 60 s, then torch-geometric over the graph with that window."""

import json
import warnings
from pathlib import Path

import neurokit2 as nk
import numpy as np
import onnx
import torch
from wer_monitor.models import gcn
from wer_monitor.models.model import BUNDLED

WINDOW_S = 60


class Peer:
    """Its graph is the bundled model's. Its weights are untrained, since only its time is of interest."""

    def __init__(self, export: Path) -> None:
        warnings.simplefilter("ignore")
        torch.set_num_threads(1)
        self.pulse, self.eda = (np.loadtxt(export / name, skiprows=2) for name in ("BVP.csv", "EDA.csv"))
        stored = {
            tensor.name: onnx.numpy_helper.to_array(tensor)
            for tensor in onnx.load(BUNDLED["wearable"]).graph.initializer
        }
        nodes, adjacency = (torch.tensor(stored[f"reference.{name}"]).float() for name in ("nodes", "adjacency"))
        self.graph, self.width = gcn.subgraph(nodes, adjacency), len(stored["selected"])
        self.network = gcn.SubgraphGCN(nodes.shape[1], 4, dropout=0.0).eval()

    def features(self, second: int) -> list[float]:
        pulse, eda = self.pulse[(second - WINDOW_S) * 64 : second * 64], self.eda[(second - WINDOW_S) * 4 : second * 4]
        try:
            peaks = nk.ppg_findpeaks(nk.ppg_clean(pulse, sampling_rate=64), sampling_rate=64)["PPG_Peaks"]
            return [*nk.hrv_time(peaks, sampling_rate=64).iloc[0], *nk.eda_process(eda, sampling_rate=4)[0].mean()]
        except ValueError, IndexError:
            return [0.0]

    def estimate(self, second: int) -> str:
        features = torch.tensor(np.resize(np.nan_to_num(self.features(second)), (1, self.width))).float()
        with torch.inference_mode():
            classes = self.network.head(self.network(gcn.attach(self.graph, features))[-1]).softmax(0)
        return json.dumps({"elapsed": second, "classes": classes.tolist()})
