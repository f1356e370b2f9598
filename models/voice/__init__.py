"""From sound to the features of the extreme learning machine."""
