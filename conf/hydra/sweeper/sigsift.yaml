_target_: hydra_plugins.sigsift_sweeper.sweeper.SigsiftSweeper
params: null  # swept options, as for Hydra's own sweeper
runs: null  # lines of overrides, for sweeps that are not one grid
published: null  # in an experiment, the dataset that dataset.path= means
sizes: null  # in an experiment, the options that each size= sets
jobs: null  # in a round, at most; null is one for each GPU or core here, and 8 on Slurm
threads: null  # of an all-SNR fit on a CPU; null is every core, up to 8, and 1 trains a fit on each core
