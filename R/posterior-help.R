#' The default model
#'
#' With `kernel = "auto"` and `nugget = "auto"`, [coregp()] chooses its model by
#' rule, from the layout and size of the data and never from their values.
#' `print()` says what it chose. To choose by the values, use [auto_coregp()].
#'
#' | Term | What it is | It is there |
#' |---|---|---|
#' | `term1` | A smooth process: Matérn-3/2 | Always |
#' | `term2` | A rough process: Matérn-1/2 | With up to 4 inputs and 12 outputs |
#' | The last | A correlated nugget: error shared within a sample | Where outputs share a site |
#'
#' Two scales let the model follow fine detail and still bridge wide gaps. Without
#' the nugget, shared errors would pass for a shared process. Each term's \eqn{B}
#' can be any covariance matrix for up to 8 outputs. Beyond that it has rank 3 plus
#' a diagonal, and beyond 30 the nugget has rank 1.
#'
#' # Length scales for each output
#'
#' A Bayesian fit of 2 to 6 outputs and up to 800 values splits `term1` by output.
#' The most observed output has a process, `term1`, of which each of the others
#' takes a multiple. The next adds `term1b`, of which those after it take multiples,
#' and so on. Each has its own length scales, which [priors] draw together. So an
#' output that is unlike the others does them no harm. `rank` turns this off, as do
#' `fixed` and named values in `start` that do not mention `term1b`.
#' [coregionalization_matrix()] and [output_correlation()] give the sum of the parts.
#'
#' # Space and time
#'
#' If one input is time, the others say where, and the terms are these instead. In
#' time, each is Matérn-1/2.
#'
#' | Term | What it is | It is there |
#' |---|---|---|
#' | `lasting field` | Matérn-3/2 in space, the same at all times | Always |
#' | `shared process` | A process in time, the same everywhere | Always |
#' | `space-time process` | Matérn-1/2 in space, times a process in time | Always |
#' | `station effects` | A constant for each place | If most values are from revisited places |
#' | `station drift` | A process in time of each place's own | The same |
#' | `level`, `trend` | As for a series, the same everywhere | From 50 distinct times |
#' | Cycles | As `seasonal` says, the same everywhere | |
#'
#' So a new station's mean over many days stays as uncertain as the stations' means
#' differ. Places count as one only if their coordinates are equal, whatever their
#' depth. Fixed stations get an exact solver that is linear in the number of dates.
#' More than 4 inputs or 12 outputs, `delay`, several values of `rank` or the Kronecker
#' solver bring back the general terms.
#'
#' For a survey, `time = "year"` so gives a lasting field and one for each year. Those of
#' successive years have the correlation \eqn{e^{-1 / l}}, for the length scale \eqn{l} in
#' time of the `space-time process`. See `vignette("surveys")`.
#'
#' # Simulators
#'
#' With `deterministic = TRUE` there is no noise, and one term. Its kernel is the sum of
#' an RBF kernel, a product of Matérn-5/2 kernels with one for each input, and a plane.
#' The data weigh the three. It is split by output for up to 12 outputs and 1,500 values,
#' and by level under `fidelity`. Above 2,000 runs it is one Matérn-5/2 kernel. For more
#' outputs, see [many_outputs].
#'
#' # Factors
#'
#' A factor among the inputs adds a term with a constant for each of its levels, except
#' beside a time, `group` or `fidelity`. In the other terms, each level is a multiple of the
#' first, plus multiples of what the next three add, plus a part of its own.
#'
#' # Subjects
#'
#' With `group`, these terms take the place of the others, and the nugget stays.
#'
#' | Term | What it is |
#' |---|---|
#' | Shared curve | Matérn-3/2, with a length scale of about 0.1 to 4 times the span of time |
#' | Subject level | At the mean time; it is correlated with the slope through a `tilt` |
#' | Subject slope | Along time, or the only input; otherwise there is none |
#' | Subject curve | Matérn-3/2, of about 0.05 to 2 times the span |
#'
#' Subjects often change fastest at first, as after a diagnosis or a dose. So their three terms
#' run on a clock whose pace is \eqn{(1 + c) / (1 + c v)}, where \eqn{v} rises from 0 at the data's
#' first time to 1 at their mean time. The `slowing` \eqn{c} is estimated, and near 0 the clock is
#' even. The slope and the curve's length scale are those at the mean time. A Bayesian fit of 2 to
#' 6 outputs splits the subjects' level and curve by output, as above, in place of `term1`.
#'
#' With several inputs, both curves vary over all of them, under the usual [priors].
#' The subjects share a cycle only if `seasonal` names it. Random effects in `mean` add
#' their terms to any model.
#'
#' # Series in time
#'
#' Where the one input is time (see `time` in [coregp()]), further terms carry a
#' forecast on past the data. The model stays exact, and linear in the data's length.
#'
#' | Name | What it is |
#' |---|---|
#' | level | A random walk: Matérn-1/2, with a length scale held at 30 times the record |
#' | trend | A line whose slope wanders: Matérn-3/2, held likewise |
#' | yearly cycle, and so on | A shape that slowly changes: Matérn-1/2 times [harmonic_kernel()] |
#'
#' `seasonal = "auto"` takes the day, the week and the year for dates and times, and
#' the unit of time for a `ts`. It keeps those that the data span twice, with a usual
#' step of at most half the period. A cycle that you ask for need not be spanned, but it
#' is an error if the times cannot resolve it. Each cycle has as many harmonics as they
#' do resolve, up to 6. A day is 24 hours, whatever the clocks do in summer.
#'
#' The level and the trend share their constant with the intercept, so read them
#' together, as in `predict(fit, terms = c("mean", "level", "trend"))`. Their \eqn{B} is
#' far larger than their variation within the record, and only that variation counts
#' in the total of [output_correlation()] and in [summary.coregp()].
#'
#' There is no level, trend or automatic cycle with more than 12 outputs, a `delay`,
#' a `rank` for each term, or `solver = "kronecker"`.
#'
#' # Exceptions
#'
#' * More than 2,000 values at shared sites, with several inputs, get no `term2`:
#'   one term keeps the far faster Kronecker solver.
#' * `delay`, `fidelity` and `own_kernel` start from `term1` alone, and a `delay`
#'   gets no nugget.
#' * A kernel that you give is used as it is, but still gains the nugget unless it
#'   has white noise already, `rank` is 0 or `nugget` is `FALSE`. An output with no
#'   noise has no part in the nugget.
#' * `optimize = FALSE` adds nothing. It takes the model of a fit in `start`, or of
#'   its `coef()`, and otherwise `term1` alone.
#'
#' The data determine only the sum of a nugget and the noise. `sigma()` and
#' [summary.coregp()] describe that sum. A Bayesian fit gives as much of it as it
#' can to each output's own `noise`.
#'
#' @seealso [priors], [coregp()].
#' @examples
#' coregp(cbind(log(Ozone), Temp) ~ day, transform(airquality, day = seq_along(Day)))
#' @name default_model
NULL

#' Priors, and how a fit integrates over the parameters
#'
#' A few values cannot fix the parameters of a Gaussian process. The likelihood's
#' maximum is then often at a correlation of 1 or at no noise, and intervals that
#' take it as the truth are far too narrow. `method = "Bayes"` puts weak priors on
#' the parameters, and every result averages over their posterior.
#'
#' # The default priors
#'
#' They are in units of the data's own scales, so a fit does not depend on units.
#' Each output counts in the sd of its detrended values, or on a link scale in 1.
#'
#' Outputs are ordered from the most to the least observed. In each term, and in the
#' error, an output is a part of its own plus multiples of the own parts of those
#' before it. A scarce output so tends to a regression on the others, and an
#' unrelated one to its own model.
#'
#' Each prior is a centre plus Student-t effects with the scales below. All but the
#' last are shared, so that a scarce output learns from the others what is plausible.
#' Their heavy tails let it differ when its data say so.
#'
#' | Parameter | Centre | Scales of the effects | df |
#' |---|---|---|---|
#' | Log sd of an own part, or of noise | log 0.45 | Output 0.9, term 0.6, its own 0.75 | 5 |
#' | An own part's, among several processes | log 0.27 | The same, and the output's signal 1 | 5 |
#' | Either on a link scale | log 0.5 | Output 0.45, its own 0.55 | 50 |
#' | Multiple of part \eqn{j} | 0 | The pair \eqn{\sqrt{(0.61 - a^2)/j}}, its own \eqn{a} | 5 |
#' | Log length | \eqn{\log(d s^e / 2)} | Kernel 0.9, output 0.45, input 0.25, its own 0.3 | 3 |
#'
#' The signal effect lets an output be nearly all noise, or nearly all process,
#' however many terms there are. A multiple's own scale is \eqn{a = \max(\sqrt{r}/2, 1/4)}, where
#' \eqn{r \le 1} is the ratio of the two outputs' numbers of values. So a scarce output has
#' much the same multiple in every term.
#'
#' Here \eqn{d} is the data's diameter along that input: \eqn{\sqrt{12 D}} times its
#' sd, for \eqn{D} inputs. The spacing \eqn{s} is \eqn{n^{-1/D}}, for the \eqn{n} values
#' of the most observed output. The power \eqn{e} is 0.3, and rises to 0.85 for the
#' roughest of several kernels. A kernel with more than two length scales has twice
#' the last two scales. An effect that nothing shares joins the parameter's own, in
#' a root sum of squares.
#'
#' With `deterministic = TRUE`, a log sd has the centre log 1.5 and an output's effect
#' of 2.5. A log length scale has the centre \eqn{\log(0.7 d)} and the scales 0.6, 0.3,
#' 0.8 and 0.5, so that an input can be inert. Where each output has a kernel of its own,
#' half the variance of an input's effect is that output's. With `fidelity`, a multiple has the
#' centre 0.8, and a level's sd is pooled with three values' worth of the one below, if that
#' is larger. An output whose runs are at most 3 more than the outputs before it gets
#' short tails for its log sd: the scales 0.45 and 0.55, with 50 degrees of freedom.
#'
#' The other priors are Student-t with 8 degrees of freedom, on the log scale for a
#' positive parameter, and have these 95% ranges:
#'
#' | Parameter | Range |
#' |---|---|
#' | Student-t `df` | 2.7 to 50 |
#' | Negative binomial `size` | 0.2 to 100 |
#' | Gamma `shape` | 0.3 to 300 |
#' | Beta `precision` | 2 to 1,000 |
#' | Tweedie `power` | 1.15 to 1.95 |
#' | Tweedie `dispersion` | 0.0001 to 10,000 times the root of the mean value |
#' | Matérn `smoothness` | 0.35 to 5 |
#' | Harmonic `decay` | 0.7 to 6 |
#' | The `slowing` of the subjects' clock | 0.01 to 5 |
#' | The length scale over which a default cycle changes | 5 to 2,000 periods |
#' | `log_noise`, for an sd of its covariate | Within 2.5; \eqn{2.5 / k} for cosine \eqn{k} |
#' | Other shapes, such as `alpha` | 0.2 to 20 |
#' | `period` | 0.001 to 1 times the input's extent |
#' | `delay` | Within \eqn{5/\sqrt{n}} of the input's extent |
#' | A `variance` beside \eqn{B}'s | 0.002 to 10 times its share of the data's |
#'
#' For the level and the trend of a series, the priors of the sds apply to their
#' variation within the record. A weekly cycle that you did not ask for has 0.3 times
#' the usual sds. All of a series' terms together have the prior variance of one,
#' times the ratio of the scarcest output's values to the most plentiful's, or at least a quarter.
#'
#' For a factor, the `share` that a level adds is about 0.005 to 5, and the `departure` of a
#' multiple from 1 or 0 is within about 1.6. The levels have half of that spread in common, and
#' the tails have 4 degrees of freedom.
#'
#' The trend's coefficients have flat priors. On a link scale they are normal, with
#' an sd of 2.5 for a standardized covariate, about the least-squares fit.
#'
#' # Communities
#'
#' More than 8 outputs that are mostly on a link scale, such as the counts of many
#' species, have no order. Each loading in column \eqn{j} of `W` is then Student-t about
#' 0, with 50 degrees of freedom and the scale \eqn{0.5/\sqrt{j}}. The sampler could not
#' move so many parameters in its time, so predictions use the mode unless you set
#' `evaluations`.
#'
#' If the trend has an intercept, a covariate's slopes share one normal prior among the counts,
#' Tweedie amounts or presences that have the same link. Its mean and sd are estimated from
#' each output's own regression, so a rare species leans on the others.
#'
#' # Your own priors
#'
#' `prior = list(length_scale = c(100, 5000))` replaces the prior of every parameter
#' that the name matches, as in `fixed`. The new one has 95% of its mass in that
#' range, in the data's units, and is lognormal, or normal for `W` and a delay. A
#' length in time may be a `difftime`. If you hold part of a term's `W`, or give it a
#' prior, its other entries are Student-t with a scale of half their output's sd.
#'
#' # The computation
#'
#' The fit finds the posterior's mode, which `coef()` gives. It then draws from the
#' posterior by Hamiltonian Monte Carlo, and picks up to 6 draws, with weights,
#' that predict as all of them do. Predictions mix those. A fit is deterministic,
#' and does not touch R's random numbers. With a likelihood that is not Gaussian, the
#' ELBO stands in for the log-likelihood.
#'
#' Estimating \eqn{p} parameters from \eqn{n} values adds about \eqn{p / n} to a
#' prediction's variance. For the output where that share is greatest, the sampler
#' gets \eqn{3000 p / n} evaluations of the likelihood, but at most 1,600 or
#' about a second's worth. Below a share of 4.5% it does not run, and predictions use
#' the mode. `evaluations` in [coregp_control()] sets the number instead. With effects of
#' \eqn{M} stations the share is \eqn{2 / M} more, since longer records say no more of them.
#'
#' Where a second allows fewer than 240 evaluations, as from about 600 values on the
#' dense solver, no chain runs. With a share above 10%, that is fewer than 120, or than four
#' for each parameter. Predictions then mix 4 to 6 draws from the normal that matches the
#' posterior at its mode, each corrected for skew by a Newton step. With such a share the normal
#' is twice moved to the mean of its draws, since at the mode the variances are too small.
#'
#' Intervals for parameters and correlations come from the draws if there are 60 or
#' more, and otherwise from the normal at the mode. The
#' sampler stays near one mode, so it does not weigh rival delays or periods.
#'
#' Through a link or a transform, means and sds are those for a normal process with
#' the mixture's mean and variance. The exact mean of \eqn{e^f} is infinite under any
#' prior with a long tail. Intervals, exceedances, densities and draws use the
#' mixture itself.
#'
#' @references Neal, R. M. (2011). MCMC using Hamiltonian dynamics. In *Handbook of
#'   Markov Chain Monte Carlo*, 113-162. Chapman and Hall.
#' @seealso [default_model], [coregp()].
#' @examples
#' scarce <- transform(airquality, day = seq_along(Day))[1:60, ]
#' fit <- coregp(cbind(log(Ozone), Temp) ~ day, scarce, prior = list(length_scale = c(1, 20)))
#' confint(fit, "length_scale")
#' @name priors
NULL
