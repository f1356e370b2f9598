"""How much input is taken, by any route or reader. Each limit is far above real use, and stands in docs/limits.md."""

MAX_CHANNELS = 1024
MAX_RATE_HZ = 20_000
"""Of every signal but sound."""
MIN_SOUND_HZ, MAX_SOUND_HZ = 4_000, 768_000
MAX_GAP_S = 86_400
"""Within a recording. A replay gives estimates all through it."""
MAX_LINE_CHARS = 30_000
MAX_UNPACKED_BYTES = 500_000_000
"""Of one file in a zip: nearly two weeks of an E4's largest."""
MAX_LABEL_FILE_BYTES = 500_000_000
MAX_AVRO_BYTES = 50_000_000
"""Such a file is read whole. An EmbracePlus starts a new one every half hour, after about 1 MB."""
MAX_CONFIG_BYTES, MAX_CONFIG_DEPTH = 100_000, 5
