# Wierciński et al. (Sensors 2022), Tables 3, 4 and 8 to 12: six experiments on AMIGOS.
paper: graph_emotion_net
protocols:
  quadrants:
    folds: 10
    ratings: external
    settings:
      epochs: 50
      batch: 512
      dropout: 0.5
      optimiser: adam
      schedule: constant
      learning_rate: 0.001
      weight_decay: 0
      balanced: false
      # The paper has none of these.
      feature_noise: 0
      person_noise: 0
      earlier_window: false
      drop_nodes: false
      calibrated: false
  emotions:
    # The paper's 49 folds are of viewings, which puts each person on both sides.
    folds: people
    ratings: facereader
    settings:
      epochs: 50
      batch: 2048
      dropout: 0.4
      optimiser: adam
      schedule: constant
      learning_rate: 0.001
      weight_decay: 0
      balanced: false
      # The paper has none of these.
      feature_noise: 0
      person_noise: 0
      earlier_window: false
      drop_nodes: false
      calibrated: false
experiments:
  - {name: 1. EEG, outputs: quadrants}
  - {name: 2. EEG with ECG and GSR, outputs: quadrants, body: true}
  - {name: 3. EEG, outputs: emotions}
  - {name: 4. EEG with ECG and GSR, outputs: emotions, body: true}
  - {name: 5. EEG weighted, outputs: emotions, emotion_weight: 8}
  - {name: 6. EEG with ECG and GSR weighted, outputs: emotions, body: true, emotion_weight: 8}
# The least cosine similarity of each class.
consistent: 0.8
semi_consistent: 0.5
