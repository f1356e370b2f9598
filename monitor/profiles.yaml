# The built-in profiles. A config file can add others in the same form, under `profiles:`.
# Where several fit a device, `devices` names the first.
empatica:
  routes: [e4-lsl, e4-server, e4-ble]
polar:
  routes: [polar]
heart-rate:
  routes: [heart-rate]
emotibit:
  routes: [emotibit-lsl]
muse:
  routes: [muse-ble, muse-lsl]
emotiv:
  routes: [emotiv-lsl]
openbci:
  routes: [openbci-lsl]
voice:
  routes: [microphone]
lsl:
  routes: [lsl]
