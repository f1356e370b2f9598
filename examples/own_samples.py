"""Pushes a simulated heart's beat intervals, as a program would that reads a sensor by itself."""

import numpy as np
from wer_monitor.monitor import Feed, Kind, Stream

strap, feed = Stream(Kind.BEATS, rate_hz=0, device="my strap"), Feed("wearable", person="p01")
rng, now = np.random.default_rng(0), 0.0
while now < 90:
    interval_s = rng.normal(0.85, 0.03)
    now += interval_s
    feed.push(strap, [now], [interval_s])
    for estimate in feed.until(now):
        reading = estimate.modalities["wearable"]
        print(estimate.elapsed, reading.status, reading.measures["heart_rate_bpm"], estimate.arousal)
