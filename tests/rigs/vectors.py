"""Packets that others have captured or tested their decoders with, and what is in them."""

# Polar H10 and H7 straps, from public questions: rate, contact and intervals in ms.
HEART_RATES = [
    ("103b5304", 59, None, [1081.05]),
    ("10482c03", 72, None, [792.97]),
    ("10495e039603", 73, None, [841.80, 896.48]),
    ("164e1b031203", 78, True, [776.37, 767.58]),
]

# The tests of polarofficial/polar-ble-sdk.
ECG = bytes.fromhex("00 0094357700000000 00 0280ff 028000")
PPG = bytes.fromhex("01 0094357700000000 80 2c2d00 c27700 d3d2ff 3d88ff 0a 03 b2f0ee3411 b2ecee7411 b1e8feb411")
PPG_COUNTS = [
    [11564, 30658, -11565, -30659],
    [11742, 30590, -11743, -30591],
    [11920, 30521, -11921, -30522],
    [12097, 30451, -12098, -30452],
]

# The tests of urish/muse-js: one electrode's packet after its sequence number.
MUSE = bytes.fromhex("5721c05249066af2314058998042fe2c779d")
MUSE_COUNTS = [1394, 448, 1316, 2310, 1711, 561, 1029, 2201, 2052, 766, 711, 1949]

# A capture in DominiqueMakowski/OpenMuse, cut after its first block of EEG.
ATHENA = bytes.fromhex(
    "53 0000 0a35d1899301"
    "47 00 e20100 fbc253f8cc139800fa009800c2c3a2f81a14a7fb150258fdc8c4a4f8d61448fef0feb2ff"
    "11 00 543801 002000f8fffd7f929fe3e701728069615aa8ed717b4cde99171e8687"
)
ATHENA_COUNTS = [[8192, 8192, 8191, 8191], [8082, 8078, 8222, 8220], [8553, 8553, 7898, 7900], [7756, 7783, 8673, 8673]]
