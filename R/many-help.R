#' Curves, spectra and fields: many outputs at shared sites
#'
#' Give [coregp()] a matrix as the response, with a column for each point of the
#' curve. It then takes time and memory in proportion to the number of outputs, up to
#' 100,000, and forms no matrix between outputs unless you ask for one.
#'
#' # When it applies
#'
#' This model is the default if all of these hold.
#'
#' * There are more than 100 outputs, or more than 12 with `deterministic = TRUE`.
#' * They share their sites, in wide or long data: 5 samples or more have half of the
#'   outputs, and each output is in half of those. Any other samples, which may hold 5% of
#'   the values at most, are dropped with a warning.
#' * The call sets nothing but `formula`, `data`, `output`, `transform`, `deterministic`,
#'   `time`, `seasonal`, `lonlat`, `anisotropy`, `method`, `na.action`, `control`, and one
#'   `mean` and one `noise` for all outputs, with no offset or random effect.
#'
#' Any other argument, such as `rank = 3`, gives the general model, which is limited to
#' 1,000 outputs. Time grows as the cube of the number of samples or of outputs, whichever
#' is smaller, so that one should stay below a few thousand.
#'
#' # The model
#'
#' The outputs are detrended, scaled by the sd of their noise or else their own, and split
#' into principal components. The *rank* is
#' the number that rise above noise (Gavish and Donoho, 2014) and above 1% of the first's
#' size, and 40 at most. Those form groups whose sizes lie within a factor of 5. All the
#' rest make one more group, so that what the rank leaves out is still predicted, and stays
#' in the intervals.
#'
#' Each group has the [default_model] of a single output, with length scales of its own.
#' Predictions use their posterior mode. With noise, the intervals also allow for the errors
#' of the loadings.
#'
#' Missing values are first filled in from the other outputs. A prediction for such a cell is
#' its fill, with the error that known values show when they are hidden and filled alike.
#'
#' # Methods
#'
#' * `predict()` takes no `terms`, `derivative`, rasters or polygons, and gives no averages
#'   through a transform.
#' * `fitted()` and `residuals()` are matrices, with a row for each sample.
#' * `coef()` gives each group's length scales and shapes.
#' * `print()` and `summary()` give each group's share of the variance, and how much of that is
#'   `unexplained` when a site is left out.
#' * `plot()` draws up to six samples along the outputs, or `"factors"`, `"correlation"` or `"cv"`.
#' * [cross_validate()] is by `"value"` or `"site"`, in 10 folds unless you give a count. Each is a
#'   new fit, and so is the result of [add_observations()].
#' * [output_correlation()] is that of the fitted processes over the sites, with no interval. Choose
#'   some `outputs`.
#' * [latent_factors()] gives the leading components.
#'
#' [predict_covariance()], `simulate()`, [log_predictive_density()], [noise_variance()],
#' `sigma()`, `nobs()`, `formula()` and `update()` work as usual. Other functions say that they
#' need the general model.
#'
#' @references Gavish, M. and Donoho, D. L. (2014). The optimal hard threshold for singular
#'   values is \eqn{4/\sqrt{3}}. *IEEE Transactions on Information Theory* 60(8), 5040-5053.
#' @seealso [coregp()], [default_model].
#' @examples
#' # A damped oscillation at 300 times, for 40 pairs of a frequency and a damping.
#' times <- seq(0, 10, length.out = 300)
#' runs <- data.frame(frequency = 1 + (1:40 * 0.618) %% 1, damping = 1:40 / 80)
#' runs$curve <- exp(-outer(runs$damping, times)) * cos(outer(runs$frequency, times))
#' fit <- coregp(curve ~ frequency + damping, runs, deterministic = TRUE)
#' fit
#' head(predict(fit, data.frame(frequency = 1.5, damping = 0.2)))
#' @name many_outputs
NULL
