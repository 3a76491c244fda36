# Snakemake reads this without being asked. Resources belong in a cluster's profile, which this one would override.

# A script's date or an environment's pins never retrain a model. The costly rules carry a version in their params.
rerun-triggers: [mtime, params, input]
rerun-incomplete: true
keep-going: true
cores: all
