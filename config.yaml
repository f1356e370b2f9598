# Copy this file and edit it. It is read with --config, or from the current folder because of the next line.
wer_monitor: 1

# Options on the command line win over what stands here. Paths count from this file's folder.
profile: empatica       # what `start` looks for
rate_hz: 1              # estimates a second, from 1 to 10
device: auto            # where models run: auto, cuda or cpu
e4_server_port: 28000   # of Empatica's streaming server on this computer
# person: p01           # without it, each run gets a fresh id
# source: 9ff167        # the name or address of the band to take
# model: my-model.onnx  # in place of the bundled one

# Your own profiles. The routes are e4-lsl, e4-server and e4-ble.
# profiles:
#   bluetooth-only:
#     routes: [e4-ble]
