# The block solver: patients' markers, many subjects, and mixed models beside nlme.
source("bench/common.R")
set.seed(1)

visits <- transform(survival::pbcseq, years = day / 365.25)
markers <- cbind(log(bili), albumin, log(ast), log(protime)) ~ years
fit_markers <- function() coregp(markers, visits, group = "id")
report("pbcseq, four markers", seconds = best_time(fit_markers), solver = fit_markers()$solver)

simulated <- function(n_subjects, curve) {
  id <- rep(seq_len(n_subjects), each = 6)
  t <- runif(length(id), 0, 10)
  own <- function(sd) rnorm(n_subjects, sd = sd)[id]
  y <- t / 3 + own(1) + own(0.2) * t + curve * (sin(t) + own(0.4) * sin(t / 2 + own(3)))
  data.frame(id, t, y = y + rnorm(length(id), sd = 0.3))
}

for (n_subjects in c(5000, 50000)) {
  data <- simulated(n_subjects, curve = 1)
  reset_peak()
  time <- seconds(fit <- coregp(y ~ t, data, group = "id"))
  report(
    "default fit, six visits each",
    subjects = n_subjects,
    seconds = time,
    evaluations = fit$evaluations,
    `seconds to predict all` = seconds(predict(fit)),
    `peak MB` = memory("VmHWM") / 2^20
  )
}

# nlme's default optimizer fails on some large data.
beside_nlme <- function(job, data) {
  ours <- function() coregp(y ~ t, data, kernel = NULL, mean = ~ t + (t | id), method = "REML")
  peer <- function(opt = "optim") nlme::lme(y ~ t, data, ~ t | id, control = list(opt = opt))
  # Either of its optimizers can stop short, so the estimates to match are those of the better.
  peers <- c(list(peer()), tryCatch(list(peer("nlminb")), error = function(error) NULL))
  best <- peers[[which.max(vapply(peers, logLik, 1))]]
  sds <- sqrt(diag(effect_covariance(ours())$id) / diag(nlme::getVarCov(best)))
  time <- best_time(ours, 1, 2)
  by_default <- tryCatch(best_time(function() peer("nlminb"), 1, 2), error = function(error) NA)
  compare(
    paste("random intercepts and slopes, beside nlme,", job),
    time,
    best_time(peer, 1, 2),
    `ratio to its default optimizer` = by_default / time,
    subjects = length(unique(data$id)),
    `largest relative difference in sds` = max(abs(sds - 1))
  )
}
for (n_subjects in c(30, 300, 3000, 30000)) {
  beside_nlme("simulated", simulated(n_subjects, curve = 0))
}
beside_nlme("Orthodont", with(nlme::Orthodont, data.frame(y = distance, t = age, id = Subject)))
beside_nlme("Oxboys", with(nlme::Oxboys, data.frame(y = height, t = age, id = Subject)))
beside_nlme("BodyWeight", with(nlme::BodyWeight, data.frame(y = weight, t = Time, id = Rat)))
beside_nlme("pbcseq", with(visits, data.frame(y = log(bili), t = years, id)))
