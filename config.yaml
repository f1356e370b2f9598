# Copy this file and edit it. It is read with --config, or from the current folder because of the next line.
wer_monitor: 1

# Options on the command line win over what stands here. Paths count from this file's folder.
profile: empatica       # what `start` looks for: one profile, or a list such as [empatica, muse, voice]
rate_hz: 1              # estimates a second, from 1 to 10
device: auto            # where models run: auto, cuda or cpu
e4_server_port: 28000   # of Empatica's streaming server on this computer
seated: false           # true if the person stays seated, so that a heart rate over 110 is not exercise
# person: p01           # without it, each run gets a fresh id
# source: 9ff167        # the name or address of a device to take, or a list of them
# model: my-model.onnx  # in place of the bundled one, or a list with one for each modality

# For other programs; see docs/outputs.md.
lsl: false              # true publishes the estimates over LSL, where the whole network can read them
# osc: 127.0.0.1:9000   # where to send them as OSC
# port: 8765            # of the dashboard and the WebSocket. By default, a free one

# Several people in one monitor; see docs/devices.md.
# people:
#   - person: p01
#     source: 9ff167
#   - person: p02
#     profile: [polar, muse]
#     source: [Polar H10 B5073A26, Muse-41D2]
#     model: p02.onnx

# Labels for a session; see docs/labels.md.
rating_scale: "1:9"     # the ends of the scale on which `rate` takes valence and arousal
# markers: PsychoPy     # the LSL marker streams to record. By default all, or write none
# conditions:
#   - marker: task start
#     until: task end
#     label: stress
# prompts:
#   - every_s: 300
#     jitter_s: 60
#     text: How do you feel?

# The voice model's input. By default it is whisper, or attributes where Whisper's weights cannot be had.
# voice_front_end: attributes
# whisper_folder: whisper-base  # holds the weights of openai/whisper-base, in place of a download
# voice_gate_db: -40            # speech that is quieter, in dB below full scale, is not the person's

# Your own profiles. Each takes one device, from any of its routes; docs/devices.md lists them.
# profiles:
#   bluetooth-only:
#     routes: [e4-ble]

# LSL streams whose metadata is missing or wrong; see docs/lsl.md.
# streams:
#   - name: obci_eeg1
#     kind: eeg
#     labels: [Fp1, Fp2, C3, C4, P7, P8, O1, skip]
#     unit: uV
