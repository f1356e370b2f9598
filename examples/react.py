"""Reacts to live estimates. With a device, put Monitor("empatica") in place of the demo."""

from wer_monitor.monitor import Monitor

with Monitor.demo(speed=100, duration_s=200) as monitor:
    print("The dashboard is at", monitor.url)
    music = None
    for estimate in monitor:
        if estimate.arousal is None or estimate.confidence < 0.1:
            continue
        if music != (fitting := "soothing" if estimate.arousal > 0.3 else "lively"):
            music = fitting
            print(f"{estimate.elapsed:4.0f} s: playing {music} music")
