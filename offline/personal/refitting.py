"""Moves a network's last layer towards one person's labels, while a penalty holds it near where it was."""

import numpy as np

from ...devices.events import Floats
from ..calibration import log_softmax

_STEPS = 25


def correction(hidden: Floats, logits: Floats, targets: Floats, penalty: float) -> Floats:
    """What to add to the weights and, in the last row, to the bias: (hidden + 1, classes).

    `targets` are class shares, all 0 for a window without a label. Classes count alike, and one that the person has
    no label of stays as it is. The inputs are scaled to a mean square length of 1, which gives `penalty` its unit.
    """
    change = np.zeros((hidden.shape[1] + 1, logits.shape[1]))
    present, labelled = np.flatnonzero(targets.any(0)), targets.any(1)
    if len(present) < 2:
        return change
    hidden, logits, targets = hidden[labelled], logits[labelled][:, present], targets[labelled][:, present]
    masses = targets / targets.sum(0) / len(present)
    weights = masses.sum(1)
    centre = weights @ hidden
    scale = 1 / max(1e-6, np.sqrt(weights @ np.square(hidden - centre).sum(1)))
    inputs = np.column_stack(((hidden - centre) * scale, np.ones(len(hidden))))
    # Böhning's bound on the curvature holds everywhere, so one inverse serves every step, and none overshoots.
    curvature: Floats = (inputs.T * weights) @ inputs / 2 + penalty * np.eye(inputs.shape[1])
    inverse = np.linalg.inv(curvature.astype(np.float64))
    found = np.zeros((inputs.shape[1], len(present)))
    for _ in range(_STEPS):
        probabilities = np.exp(log_softmax(logits + inputs @ found))
        found -= inverse @ (inputs.T @ (probabilities * weights[:, None] - masses) + penalty * found)
    change[:-1, present] = found[:-1] * scale
    change[-1, present] = found[-1] - centre @ change[:-1, present]
    return change
