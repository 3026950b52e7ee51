# @package _global_
# Wang et al., Figure 7: bagging at −10 dB, against the number of training frames.
defaults: [shared/channels, _self_, override /strategy: bagging]

hydra:
  sweeper:
    runs:
      - strategy=bagging strategy.fraction=0.05,0.1,0.25,0.5,1
    sizes:
      full: {strategy.targets: [-10]}
      small:
        runs: ["strategy=bagging strategy.fraction=0.1,0.24,1"]
        dataset.snrs: [-14, -12, -10, -8]
        strategy.targets: [-10]
        recipe.max_epochs: 14  # an epoch of so few frames is few steps
      tiny:
        runs: ["strategy=bagging strategy.fraction=0.5,1"]
        strategy.targets: [0]
