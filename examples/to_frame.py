"""Prints the mean arousal in each minute of a session or a recording: python to_frame.py PATH"""

import sys

from wer_monitor.monitor import replay

frame = replay(sys.argv[1])
print(frame.groupby(frame["elapsed"] // 60)["arousal"].mean())
