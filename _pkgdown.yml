template:
  bootstrap: 5

reference:
  - title: Fit a model
    contents: [coregp, default_model, priors, many_outputs, auto_coregp, gp_fit, likelihoods, coregp_control]
  - title: Predict
    contents:
      - predict.coregp
      - predict_covariance
      - simulate.coregp
      - add_observations
      - next_observations
  - title: Understand and check a fit
    contents:
      - summary.coregp
      - plot.coregp
      - latent_factors
      - effect_covariance
      - output_correlation
      - level_correlation
      - coregionalization_matrix
      - cross_validate
      - log_predictive_density
      - vcov.coregp
      - coregp-methods
      - formula.coregp
      - coregp-tidiers
  - title: Build kernels
    contents:
      - input_kernels
      - matern_kernel
      - harmonic_kernel
      - coregionalization_kernel
      - sum_kernel
      - delay_kernel
      - evaluate_kernel
      - kernel_parameters
      - gp_stack_outputs
      - initialize_coregionalization
  - title: Internals and data
    contents: [gp_objective, coregp_backend, two_sines]

articles:
  - title: Guides
    navbar: ~
    contents: [coregp, soil, sensors, subjects, surveys, fidelity, solvers, migrating, benchmarks]
