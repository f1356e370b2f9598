# Ziogas et al. (ICASSP 2025), Figure 2b and c: the probability of each augmentation.
paper: gcn
# The paper's 43/3/1 people: each is left out in turn, and three more choose the step at which training stops.
folds: people
validation_people: 3
settings:
  steps: 200
  optimiser: adam
  schedule: constant
  learning_rate: 0.0055
  weight_decay: 0.00001
  dropout: 0.5
  label_smoothing: 0.1
  entropy_weight: 0.3
  self_weight: 0.2
  # The paper has neither of these.
  feature_noise: 0
  direct_links: false
  # It does not give these.
  selection_strength: 0.02
  labelled_nodes: 256
  unlabelled_nodes: 128
  attached: 256
targets:
  arousal:
    label_share: 0.25
    labelled_people: 11
    unlabelled_people: 6
    probabilities: {node_masking: 0.10, attribute_masking: 0.25, noise: 0.15, edge_removal: 0.15}
  valence:
    label_share: 0.20
    labelled_people: 9
    unlabelled_people: 5
    probabilities: {node_masking: 0.20, attribute_masking: 0.15, noise: 0.25, edge_removal: 0.05}
objectives:
  - {name: noise, augmentation: noise}
  - {name: node masking, augmentation: node_masking}
  - {name: attribute masking, augmentation: attribute_masking}
  - {name: edge removal, augmentation: edge_removal}
probabilities: [0.05, 0.1, 0.15, 0.2, 0.25, 0.3]
