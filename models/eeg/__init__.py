"""From EEG to the features of GraphEmotionNet."""
