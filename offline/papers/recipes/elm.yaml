# Drakopoulos et al. (2022), Figure 3: the confusion heatmap on TESS.
paper: elm
front_end: attributes
direct_links: false
# The paper gives none of these.
width: 2000
gain: 0.7
penalty: 10
random_folds: 5
# It has no split by speaker.
folds: people
