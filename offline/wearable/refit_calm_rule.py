"""For maintainers: refits the bundled calm rule, after a change to the features that it reads.

    python -m wer_monitor.offline.wearable.refit_calm_rule DATA...

The rule defines every `_vs_calm` feature, so a new rule needs new names for those, and a new bundled model.
"""

import sys
from pathlib import Path

from ...models.wearable.baseline import RULE_FILE
from .. import datasets
from .linear import fit_calm_rule
from .training import make_views

if __name__ == "__main__":
    recordings = datasets.load([Path(argument) for argument in sys.argv[1:]])
    RULE_FILE.write_bytes(fit_calm_rule(make_views(recordings, seed=0)).to_json())
