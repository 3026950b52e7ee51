# @package _global_
# Wang et al., Figure 6: bagging at each SNR, with 5% of one SNR's frames for each model.
defaults: [shared/channels, _self_, override /strategy: bagging]

hydra:
  sweeper:
    runs:
      - strategy=bagging strategy.fraction=0.05
    sizes:
      small:
        runs: [strategy=bagging strategy.fraction=0.24]  # the paper's 24 frames a class
        dataset.snrs: [-14, -12, -10, -8]
        strategy.targets: [-12, -10]
        recipe.max_epochs: 14  # an epoch of so few frames is few steps
