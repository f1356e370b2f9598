# The built-in profiles. A config file can add others in the same form, under `profiles:`.
empatica:
  routes: [e4-lsl, e4-server, e4-ble]
