"""The words for what a person feels, as they stand in ratings and labels."""

import re

from .estimate import EMOTIONS

FEELINGS = (*EMOTIONS, "calm", "stress", "amusement", "boredom")
_ALSO = {
    "happiness": "happy joy",
    "sadness": "sad",
    "anger": "angry",
    "fear": "scared afraid fearful",
    "disgust": "disgusted",
    "surprise": "surprised",
    "calm": "relaxed",
    "stress": "stressed",
    "amusement": "amused",
    "boredom": "bored",
}
_STANDARD = {word: name for name, words in _ALSO.items() for word in words.split()}


def standard_label(text: str) -> str:
    """`Happy` is happiness, and `High arousal` high_arousal. Any other text stays itself, in that spelling."""
    word = re.sub(r"[\s-]+", "_", text.strip().casefold())
    return _STANDARD.get(word, word)
