#' Fit a multi-output Gaussian process to a data frame
#'
#' Predicts each of several related outputs with help from the others. They
#' need not be measured at the same places. Most calls need only `formula` and
#' `data`: the model is then the [default_model], and every result allows for its
#' parameters being estimated (see [priors]). Long data also need `output`, and
#' covariates go in `mean`.
#'
#' # Which other arguments
#'
#' Most state a fact about the data, from which the package chooses the model.
#'
#' | Your data | Arguments | Vignette |
#' |---|---|---|
#' | Skew, counts, yes or no, proportions, zeros | `transform`, `likelihood`, `trials` | surveys |
#' | Detection limits, known or varying errors | `censored`, `known_variance`, `noise` | soil |
#' | Maps | `lonlat`, `anisotropy` | soil |
#' | Series in time | `time`, `seasonal`, `delay` | sensors |
#' | Subjects, or stations over time | `group`, `time` | subjects |
#' | Simulators | `deterministic`, `fidelity` | fidelity |
#' | Curves, spectra or fields | A matrix as the response | [many_outputs] |
#'
#' The rest replace a part of that choice: the model (`kernel`, `own_kernel`, `rank`,
#' `nugget`), its parameters (`method`, `prior`, `start`, `fixed`, `optimize`), or the
#' computation (`solver`, `inference`, `control`).
#'
#' # The model
#'
#' Output \eqn{p}, after its transform, is a trend plus a process \eqn{f_p} plus
#' noise, with
#' \deqn{\mathrm{cov}(f_p(x), f_q(x')) = \sum_t B_t[p, q]\, k_t(x, x').}
#' There is one term \eqn{t} for each input kernel \eqn{k_t}; see
#' [coregionalization_kernel()] for \eqn{B_t}, and [gp_fit()] for the search and
#' the solvers.
#'
#' A `white_noise_kernel()` term is a *correlated nugget*: error that the outputs
#' of one sample share. It is noise, so it is part of a `"response"` and not of
#' the `"latent"` process. Replicates at a site draw separate errors, paired
#' across outputs by row (wide data) or by order of appearance (long data). Its
#' `kappa` would repeat the noise variance, so it is held at 0. White noise on
#' only some inputs, or in a product with another kernel, is part of the process.
#'
#' # Inputs
#'
#' Inputs are numbers, `Date`s, `POSIXct` times, `difftime`s or sf points
#' (`~ geometry`). Each has its own length scale, except that coordinates share
#' one, and so do all inputs if the kernel is given a single `length_scale`; those
#' that have units are then converted to the unit of the first. Longitude and
#' latitude are points on a sphere, with chord distances in km, and their heights
#' are a further input, `Z`. In `coef()`, dates count in days and times in seconds.
#' A `ts` object gains a column `time`. An input that is constant is ignored, with a
#' warning, unless it is given a length scale.
#'
#' A factor or text with up to 30 levels is an input too. Each term is then multiplied
#' by a covariance between its levels, which [level_correlation()] reports. Beforehand
#' the levels are alike, and their correlations are drawn to a common one. The data can make any of
#' them a multiple of another, or unrelated to it.
#'
#' In `formula` and `mean`, `scale(x)`, the knots of a spline and summaries such as
#' `mean(x)` or `x[1]` keep their values from the training data, so new rows are read
#' on the same scale. An expression that would still depend on other rows, such as
#' `rank(x)`, is refused. A variable found outside `data` must be a column of any new
#' rows.
#'
#' # Noise that varies
#'
#' `noise` is a formula for the log of a Gaussian output's noise variance. Factors and
#' covariates enter as in `lm()`. An input enters smoothly, as a sum of up to 12 cosines
#' that levels off beyond the data; write `I(x)` for a straight line. Replicates are not
#' needed, and cost little. `noise[y]`, `sigma()` and `summary()` then give the geometric
#' mean over the data, and `log_noise[y].` starts the name of each effect. A correlated
#' nugget stays constant.
#'
#' # Groups
#'
#' With `group = "id"`, the subjects share a curve, and each adds a level, a slope in
#' time and a curve of its own; see [default_model]. A `kernel` that you give replaces
#' the shared curve alone.
#'
#' `mean` takes random effects in the notation of lme4. With `kernel = NULL` and
#' `method = "REML"`, the fit is then an ordinary linear mixed model.
#'
#' * `(1 | id)` gives each group an intercept.
#' * `(x | id)` adds a slope, which is correlated with it. In `(x || id)` it is not.
#' * `(0 + x | id)` is a slope alone.
#' * `(1 | a / b)` nests `b` in `a`, and is `(1 | a) + (1 | a:b)`.
#'
#' Each intercept and slope is a term with its own \eqn{B}. A `tilt` is the share of a
#' slope that goes with the intercept, or with an earlier slope, for each sd of its
#' covariate; all outputs have the same. [effect_covariance()] puts these together.
#'
#' In new rows, a label that the fit knows predicts that group. Any other label is a
#' new group, with the spread between groups in its interval, until
#' [add_observations()] gives it some values. `NA` predicts the population, which has
#' no group's effects; through a link or a transform, that is the median group. In
#' the training data, a row without a label is dropped as `na.action` says.
#'
#' # Anisotropy
#'
#' With `anisotropy = TRUE`, correlation reaches furthest in one direction, which all
#' terms share. The coordinates are projected sf points; or the inputs named as `x`
#' and `y` are, with any `z`; or else the two or three numeric inputs. A length scale
#' is that along the first axis, and the other parameters are those of `anis` in
#' `gstat::vgm()`, in its order:
#'
#' | Name | Meaning | 95% prior range |
#' |---|---|---|
#' | `angle` | The first axis, in degrees clockwise from north | Nearly flat |
#' | `dip` | In three dimensions, its rise in degrees | Narrower in a thin layer |
#' | `roll` | In three dimensions, the turn of the other axes about it | The same |
#' | `ratio` | The length along the second axis, over that along the first | 1/4 to 4 |
#' | `ratio2` | The same for the third | 1/10 to 10 times the data's height over their breadth |
#'
#' Estimates have the longest axis first and an `angle` from 0 to 180, unless held
#' values or priors say otherwise. An interval for `ratio` that covers 1 means that
#' the direction is not established; the estimate itself may then be a little over 1.
#'
#' # Reading the data
#'
#' A column may have any class whose `is.na()` and `as.double()` methods give its
#' values, such as `integer64`, `IDate`, `hms` or haven's labelled vectors. The fit
#' keeps its own copy. In new rows, a `difftime` or a column of the units package is
#' converted to its unit in the training data; plain numbers in place of the latter
#' are taken to be in that unit. A response that is a `difftime` is fitted and
#' predicted in seconds. Blank text in a covariate is missing.
#'
#' A code for a missing value, such as -9999, is an error if it lies far outside the
#' other values, and so is a date in the years 1 to 31. Values that repeat earlier
#' ones exactly, at the same inputs and more often than rounding explains, are
#' dropped with a warning as rows entered twice. `check_values` in
#' [coregp_control()] turns these three off.
#'
#' # Parameter names
#'
#' `coef()`, `start`, `fixed`, `vcov()` and `confint()` use names such as
#' `term1.length_scale[x]`, `term1.W[Cd,1]`, `term1.kappa[Cd]`, `noise[Cd]`,
#' `delay[Cd]` and `mean[Cd].landuseForest`, and so does `prior`. A `period` that
#' you give is held.
#'
#' # Several fidelities
#'
#' `fidelity` gives the autoregressive model of Kennedy and O'Hagan (2000): each
#' level is a multiple of the one below, plus a process of its own. It is fitted
#' as one term of rank 1 per level, with `W` held at 0 for the levels below and
#' no `kappa`. From three levels on, this lets a level weigh each earlier process
#' separately. For a simulator without noise, set `deterministic = TRUE`.
#'
#' @param formula Formula. On the left, one response, or several in `cbind()` or a matrix;
#'   `NA` means not measured, and `log()`, `log10()`, `log2()`, `log1p()`,
#'   `sqrt()` or `qlogis()` sets a transform, which predictions undo. On the
#'   right, the inputs; `.` is every column not otherwise used.
#' @param data Data frame, sf object, matrix with column names, or `ts`.
#' @param output String or `NULL`. For long data, the column that says which
#'   output each row measures. Outputs are ordered by factor level, by number,
#'   or else in the C locale.
#' @param kernel `"auto"` for the [default_model]; or an input kernel, or a list of
#'   them with one for each term; see [input_kernels]. Values that you set are in
#'   the data's units.
#' @param rank Integers or `NULL`: the number of columns of `W`, for all terms or
#'   for each. With a given kernel, `NULL` is one less than the number of
#'   outputs, and at most 3. Zero makes the outputs independent.
#' @param mean One-sided formula for the trend, with coefficients for each
#'   output; or a list of them named by output. It may hold `offset()` and random
#'   effects such as `(1 | vessel)`, and sf points stand for their coordinates.
#' @param transform Character: `"none"`, `"log"`, `"log10"`, `"log2"`, `"log1p"`,
#'   `"sqrt"` or `"logit"`; one for all outputs,
#'   or named by output. Under `"sqrt"`, a negative value of the process
#'   stands for zero.
#' @param known_variance Character or `NULL`. The column that holds each value's
#'   own error variance, on the transformed scale; one with units is converted.
#'   For wide data, name it by output, as in `c(Cd = "Cd_variance")`.
#' @param censored Character or `NULL`. The column that flags censored values,
#'   named in the same way. A censored response holds its limit, and its flag is
#'   `"left"` (or `TRUE` or 1), `"right"`, or `"none"` (or `FALSE` or 0).
#' @param lonlat Logical. Whether the inputs named as longitude and latitude, or
#'   else the first two, are those, in degrees unless they have units. An sf
#'   object's CRS says so by itself.
#' @param delay Logical, or the name of the input to shift. Whether to estimate a
#'   delay for each output, relative to the first; see [delay_kernel()].
#' @param fidelity Character vector or `NULL`. The outputs, from cheapest to
#'   best.
#' @param method String. `"Bayes"` integrates over the parameters; see [priors].
#'   The others take their estimates as the truth. `"REML"` allows for the trend
#'   having been estimated. `"ML"` is needed to compare trends, and replaces REML in
#'   a variational fit.
#' @param start Named numeric vector or list, an earlier fit, or `NULL`. Starting
#'   values; the data supply the rest. Lengths along an input are converted to its
#'   unit from that of an earlier fit, or from a `difftime`, as in
#'   `list(length_scale = as.difftime(6, units = "hours"), noise = 1)`.
#' @param na.action Function. What to do where an input or covariate is missing
#'   beside an observed response: `na.omit`, `na.exclude` or `na.fail`. With
#'   `na.exclude`, `fitted()` and `residuals()` have `NA` for each value that was
#'   dropped or not measured.
#' @param own_kernel An input kernel, a list of them by output, or `NULL`. Gives
#'   each output a further term to itself, with its own length scales, in place
#'   of the shared terms' `kappa`; an output that the list leaves out keeps its
#'   `kappa`. With `kernel = NULL`, the outputs are wholly separate processes.
#' @param nugget `"auto"`, `TRUE` or `FALSE`. Whether to add a correlated nugget to
#'   the kernel. `"auto"` does wherever outputs share sites and the parameters are
#'   estimated. For a single output it would repeat the likelihood's own scatter, so
#'   `TRUE` adds one only to a Poisson or binomial output.
#' @param time String or `NULL`. The input that is time. A `Date`, a `POSIXct`, a
#'   `difftime` or the time of a `ts` is so by itself. The [default_model] of a series
#'   carries its level, trend and cycles on past the data.
#' @param seasonal The default model's cycles in time. `"auto"` takes those of the
#'   calendar or of the `ts` that the data span twice and resolve. Or `FALSE`; periods,
#'   as numbers in the unit of time or as a `difftime`; or any of `"day"`, `"week"`
#'   and `"year"`. Names on the periods name the cycles.
#' @param group String or `NULL`. The column that says which subject a row belongs to:
#'   a factor, text or numbers. See the section on groups.
#' @param deterministic Logical. Whether the data come from a simulator without
#'   noise. The fit then interpolates, with smooth kernels and length scales for each
#'   output or level; see [default_model].
#' @param anisotropy Logical, or the names of the inputs that point east, north and
#'   perhaps up. Whether the coordinates get rotated axes; see below.
#' @param trials Character or `NULL`. The column that holds the number of trials of
#'   each value with a [binomial_likelihood()]: one for all such outputs, or named by
#'   output.
#' @param noise One-sided formula for the log noise variance, such as `~ x + lab`; or a
#'   list of them named by output. See below.
#' @inheritParams gp_fit
#' @inherit gp_fit return
#' @references Kennedy, M. C. and O'Hagan, A. (2000). Predicting the output from
#'   a complex computer code when fast approximations are available.
#'   *Biometrika* 87(1), 1-13.
#' @seealso [predict.coregp()], [summary.coregp()], [plot.coregp()],
#'   [cross_validate()], and [auto_coregp()] to have the model chosen.
#' @examples
#' # Wide data. Ozone is missing on 37 of the days.
#' air <- transform(airquality, day = as.Date(ISOdate(1973, Month, Day)))
#' fit <- coregp(cbind(log(Ozone), Wind, Temp) ~ day, air)
#' fit
#' head(predict(fit, air[is.na(air$Ozone), ], outputs = "Ozone"))
#'
#' # Long data, in which one output runs ahead of the other.
#' coregp(y ~ x, subset(two_sines, split == "train"), output = "output", delay = TRUE)
#' @export
coregp <- function(
  formula,
  data,
  output = NULL,
  kernel = "auto",
  rank = NULL,
  mean = ~1,
  likelihood = gaussian_likelihood(),
  transform = "none",
  known_variance = NULL,
  censored = NULL,
  lonlat = FALSE,
  delay = FALSE,
  fidelity = NULL,
  method = "Bayes",
  start = NULL,
  optimize = TRUE,
  fixed = NULL,
  inference = "auto",
  solver = "auto",
  na.action = na.omit, # nolint: object_name_linter.
  control = coregp_control(),
  own_kernel = NULL,
  prior = NULL,
  nugget = "auto",
  time = NULL,
  seasonal = "auto",
  group = NULL,
  deterministic = FALSE,
  anisotropy = FALSE,
  trials = NULL,
  noise = ~1,
  ...
) {
  check_dots(...)
  check_required()
  arguments <- mget(setdiff(names(formals()), c("data", "...")))
  arguments["lonlat"] <- list(if (!missing(lonlat)) check_flag(lonlat, "lonlat"))
  grid <- many_output_grid(arguments, data)
  if (is.null(grid)) {
    return(with_stream(fit_frame(arguments, data)))
  }
  fit <- fit_many(grid)
  fit$data <- training_table(data, arguments)
  fit$arguments <- kept_arguments(arguments, fit$data)
  fit
}
