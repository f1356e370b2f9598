# Ziogas et al. (ICASSP 2025), Table I: eleven objectives, and what the edges buy.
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
  - {name: supervised, label_share: 1, unlabelled: false}
  - {name: with unlabelled nodes}
  - {name: pseudo-labels, pseudo_labels: true}
  - {name: noise, augmentation: noise}
  - {name: node masking, augmentation: node_masking}
  - {name: attribute masking, augmentation: attribute_masking}
  - {name: edge removal, augmentation: edge_removal}
  - {name: noise + pseudo-labels, augmentation: noise, pseudo_labels: true}
  - {name: node masking + pseudo-labels, augmentation: node_masking, pseudo_labels: true}
  - {name: attribute masking + pseudo-labels, augmentation: attribute_masking, pseudo_labels: true}
  - {name: edge removal + pseudo-labels, augmentation: edge_removal, pseudo_labels: true}
  # These are not in the paper.
  - {name: supervised without edges, label_share: 1, unlabelled: false, edges: false}
  - {name: pseudo-labels without edges, pseudo_labels: true, edges: false}
  - {name: bundled settings, label_share: 1, bundled: true}
  - {name: bundled settings, bundled: true}
  - {name: bundled settings, bundled: true, by_time: true}
