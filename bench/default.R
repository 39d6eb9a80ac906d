# The default call: beside gstat and spBayes, and beside a plug-in fit of the same model.
source("bench/common.R")
jura <- new.env()
data(list = "jura", package = "gstat", envir = jura)
data(meuse, package = "sp")
data(meuse.grid, package = "sp")

metals <- c("Cd", "Ni", "Zn")
jura_map <- function() {
  predict(coregp(cbind(log(Cd), log(Ni), log(Zn)) ~ Xloc + Yloc, jura$jura.pred), jura$jura.grid)
}
# A nugget and two spherical terms, with the ranges that Goovaerts (1997) set by hand.
gstat_map <- function() {
  model <- NULL
  for (metal in metals) {
    formula <- reformulate("1", call("log", as.name(metal)))
    model <- gstat::gstat(model, metal, formula, ~ Xloc + Yloc, jura$jura.pred)
  }
  terms <- gstat::vgm(1, "Sph", 1.3, add.to = gstat::vgm(1, "Sph", 0.2, 1))
  fitted <- gstat::fit.lmc(gstat::variogram(model), model, terms, correct.diagonal = 1.01)
  predict(fitted, jura$jura.grid, debug.level = 0)
}
compare("Jura, fit and map, against gstat", best_time(jura_map), peer(best_time(gstat_map)))

pair <- transform(meuse, lead = log(lead), zinc = log(zinc), x = x / 1000, y = y / 1000)
spbayes_fit <- function() {
  spBayes::spMvLM(
    list(lead ~ 1, zinc ~ 1),
    pair,
    coords = as.matrix(pair[c("x", "y")]),
    starting = list(phi = c(3, 3), A = c(0.5, 0.3, 0.3), Psi = c(0.05, 0.05)),
    tuning = list(phi = c(0.05, 0.05), A = rep(0.002, 3), Psi = c(0.03, 0.03)),
    priors = list(
      "beta.flat",
      phi.Unif = list(c(0.3, 0.3), c(30, 30)),
      K.IW = list(3, diag(0.3, 2)),
      Psi.IG = list(c(2, 2), c(0.05, 0.05))
    ),
    cov.model = "exponential",
    n.samples = 10000,
    verbose = FALSE
  )
}
compare(
  "meuse, two outputs, against spBayes",
  best_time(function() coregp(cbind(lead, zinc) ~ x + y, pair)),
  peer(seconds(spbayes_fit()))
)

for (kept in c(155, 50, 20)) {
  data <- meuse
  data$lead[-round(seq(1, 155, length.out = kept))] <- NA
  fit <- coregp(cbind(log(lead), log(zinc)) ~ x + y, data)
  plug_in <- update(fit, start = fit, optimize = FALSE)
  times <- sapply(list(fit, plug_in), function(own) {
    best_time(function() predict(own, meuse.grid), 1)
  })
  report(
    "meuse.grid, a mixture over a plug-in prediction",
    lead = kept,
    components = length(fit$posterior$mixture$weights),
    seconds = times[1],
    ratio = times[1] / times[2]
  )
}

set.seed(12)
for (shape in list(c(1000, 2), c(1e4, 1))) {
  x <- cbind(matrix(runif(2 * prod(shape)), ncol = shape[2]), rep(1:2, each = shape[1]))
  length_scale <- if (shape[2] == 1) 0.005 else 0.1
  data <- long(x, draw_field(x, random_between(2, 1), length_scale) + rnorm(nrow(x), sd = 0.3))
  times <- sapply(c("Bayes", "REML"), function(method) {
    best_time(function() plug_in_fit(y ~ ., data, "output", method = method))
  })
  report(
    "Bayes over REML, the same model",
    each = shape[1],
    seconds = times[1],
    ratio = times[1] / times[2]
  )
}

sines <- split(two_sines, ~split)
for (delay in c(FALSE, TRUE)) {
  predicted <- predict(
    coregp(y ~ x, sines$train, "output", delay = delay),
    sines$test,
    type = "latent"
  )
  report(
    "two_sines, the unseen half",
    delay = delay,
    rmse = sqrt(mean((predicted$mean - sines$test$y)^2)),
    coverage = mean(predicted$lower < sines$test$y & sines$test$y < predicted$upper)
  )
}
