defaults: [base, _self_, dataset: sim_modulation, logger: wandb]

run: ???  # the folder that sigsift train wrote
snr_source: null  # estimated, label, or none for the all-SNR model; null is estimated where the run routes
pool: 1  # consecutive frames that share an SNR estimate

hydra:
  help:
    header: |
      sigsift evaluate: score a finished run on every frame of another dataset. Classes are matched by name.

      Examples:
        sigsift evaluate run=outputs/sim dataset=rml2016_10b dataset.path=RML2016.10b.tar.bz2
        sigsift evaluate run=outputs/sim dataset=sim_modulation dataset.seed=1 snr_source=label
