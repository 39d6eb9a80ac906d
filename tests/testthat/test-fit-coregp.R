test_that("one output agrees with nlme::gls()", {
  skip_if_not_installed("nlme")
  data <- transform(air(), month = factor(Month))
  for (method in c("REML", "ML")) {
    structure <- nlme::corExp(c(3, 0.2), ~day, nugget = TRUE)
    theirs <- nlme::gls(Temp ~ Wind + month, data, structure, method = method)
    fit <- plug_in_fit(
      Temp ~ day,
      data,
      kernel = matern12_kernel(),
      mean = ~ Wind + month,
      method = method
    )
    names <- paste0("mean[Temp].", names(coef(theirs)))
    # Under ML, gls() inflates its standard errors by n / (n - p).
    inflation <- if (method == "ML") 153 / 147 else 1
    expect_digits(logLik(fit), logLik(theirs), 5)
    expect_digits(c(AIC(fit), BIC(fit)), c(AIC(theirs), BIC(theirs)), 4)
    expect_close(coef(fit)[names], coef(theirs), 1e-5)
    expect_close(sqrt(diag(vcov(fit))[names] * inflation), sqrt(diag(vcov(theirs))), 1e-3)
    expect_close(confint(fit, "length_scale"), nlme::intervals(theirs)$corStruct["range", -2], 0.02)
  }
})

test_that("predictions agree with gstat's ordinary and universal cokriging", {
  skip_if_not_installed("gstat")
  jura <- new.env()
  utils::data("jura", package = "gstat", envir = jura)
  data <- jura$jura.pred[1:80, ]
  data$Cd[61:80] <- NA
  new <- rbind(jura$jura.val[1:5, ], data[79:80, ])
  kernel <- list(
    spherical_kernel(length_scale = 1.3),
    matern12_kernel(length_scale = 0.2),
    white_noise_kernel()
  )
  for (trend in list(~1, ~ Xloc + Yloc)) {
    fit <- plug_in_fit(
      cbind(Cd, Ni) ~ Xloc + Yloc,
      data,
      kernel = kernel,
      mean = trend,
      optimize = FALSE
    )
    b <- coregionalization_matrix(fit)
    b[[3]] <- b[[3]] + diag(noise_variance(fit))
    model <- NULL
    for (name in fit$outputs) {
      formula <- stats::update(trend, paste(name, "~ ."))
      model <- gstat::gstat(model, name, formula, ~ Xloc + Yloc, data[!is.na(data[[name]]), ])
    }
    for (pair in list(c(1, 1), c(2, 2), c(1, 2))) {
      sill <- vapply(b, function(own) own[pair[1], pair[2]], 1)
      variogram <- gstat::vgm(
        sill[1],
        "Sph",
        1.3,
        add.to = gstat::vgm(sill[2], "Exp", 0.2, sill[3])
      )
      model <- gstat::gstat(model, fit$outputs[unique(pair)], model = variogram)
    }
    theirs <- predict(model, new, debug.level = 0)
    # The last two rows share their nugget with the nickel that was measured there.
    mine <- predict(fit, new, "Cd")
    expect_close(c(mine$mean, mine$sd^2), c(theirs$Cd.pred, theirs$Cd.var), 1e-6)
    expect_close(predict_covariance(fit, new[1, ])[1, 2], theirs$cov.Cd.Ni[1], 1e-6)
  }
})

test_that("wide and long data give one fit, with the documented names", {
  data <- transform(air(), late = Month > 7)
  wide <- plug_in_fit(cbind(log(Ozone), Temp) ~ day, data, mean = list(Temp = ~late))
  long <- data.frame(
    data[c("day", "late")],
    what = rep(c("Temp", "Ozone"), each = 153),
    y = c(data$Temp, data$Ozone)
  )
  fit <- plug_in_fit(y ~ ., long, "what", mean = list(Temp = ~late), transform = c(Ozone = "log"))
  expect_equal(coef(fit), coef(wide))
  expect_named(
    coef(fit),
    c(
      "term1.length_scale[day]",
      "term1.W[Ozone,1]",
      "term1.W[Temp,1]",
      "term1.kappa[Ozone]",
      "term1.kappa[Temp]",
      "noise[Ozone]",
      "noise[Temp]",
      "mean[Ozone].(Intercept)",
      "mean[Temp].(Intercept)",
      "mean[Temp].lateTRUE"
    )
  )
  expect_identical(c(nobs(fit), attr(logLik(fit), "df")), c(269, 9))
  expect_equal(logLik(update(fit, start = coef(fit), optimize = FALSE)), logLik(fit))
})

test_that("the Jacobian makes transforms comparable in any units", {
  for (method in c("ML", "REML")) {
    gaps <- vapply(
      c(1, 1000),
      function(unit) {
        data <- transform(air(), Ozone = Ozone * unit, Wind = replace(Wind, 1:3, 0) * unit)
        fits <- lapply(c("none", "sqrt", "log"), function(name) {
          transform <- c(name, sub("log", "sqrt", name))
          plug_in_fit(
            cbind(Ozone, Wind) ~ day,
            data,
            mean = ~Temp,
            transform = transform,
            method = method
          )
        })
        diff(do.call(AIC, fits)$AIC)
      },
      numeric(2)
    )
    expect_digits(gaps[, 1], gaps[, 2], 4)
  }
  data <- stats::na.omit(air())
  by_hand <- plug_in_fit(z ~ day, transform(data, z = log(Ozone)), method = "ML")
  expect_equal(
    c(logLik(plug_in_fit(log(Ozone) ~ day, data, method = "ML"))),
    c(logLik(by_hand)) - sum(log(data$Ozone))
  )
})

test_that("a nugget is noise, and replicates draw it apart", {
  data <- data.frame(x = c(0, 0, 1), a = c(1, 2, 3), b = c(2, 1, NA))
  start <- c(length_scale = 1, term1.W = 1, term1.kappa = 0.5, term2.W = 0.6, noise = 0.1)
  kernel <- list(rbf_kernel(), white_noise_kernel())
  fit <- plug_in_fit(
    cbind(a, b) ~ x,
    data,
    kernel = kernel,
    mean = ~0,
    start = start,
    optimize = FALSE
  )
  # The five values, then b at x = 1, which belongs to the third sample.
  x <- cbind(c(0, 0, 1, 0, 0, 1), c(1, 1, 1, 2, 2, 2))
  sample <- c(1, 2, 3, 1, 2, 3)
  latent <- oracle_kernel(icm(rbf_kernel(), coregionalization_kernel(2, 1, c(1, 1), 0.5)), x)
  s <- latent + 0.36 * outer(sample, sample, "==") + diag(0.1, 6)
  for (type in c("latent", "response")) {
    joint <- if (type == "latent") latent else s
    truth <- oracle_kriging(s[-6, -6], c(1, 2, 3, 2, 1), joint[6, -6, drop = FALSE], joint[6, 6])
    predicted <- predict(fit, data.frame(x = 1), "b", type)
    expect_close(
      c(logLik(fit), predicted$mean, predicted$sd^2),
      c(truth$ml, truth$mean, truth$covariance),
      1e-12
    )
  }
  long <- data.frame(x = x[-6, 1], output = c("a", "b")[x[-6, 2]], y = c(1, 2, 3, 2, 1))
  expect_equal(logLik(update(fit, y ~ ., data = long, output = "output")), logLik(fit))
})

test_that("length scales are per input unless one is given, and a given period is held", {
  names_for <- function(kernel) {
    grep(
      "length",
      names(coef(plug_in_fit(Ozone ~ Wind + Temp, air(), kernel = kernel))),
      value = TRUE
    )
  }
  expect_identical(
    names_for(rbf_kernel()),
    c("term1.length_scale[Wind]", "term1.length_scale[Temp]")
  )
  expect_identical(names_for(rbf_kernel(length_scale = 3)), "term1.length_scale")
  cycle <- function(kernel) {
    coef(plug_in_fit(y ~ time, datasets::nottem, kernel = matern12_kernel() * kernel))
  }
  expect_identical(cycle(cosine_kernel(period = 0.98))[["term1.kernel2.period"]], 0.98)
  expect_digits(cycle(cosine_kernel())[["term1.kernel2.period"]], 1, 2)
})

test_that("the formula takes inputs only", {
  data <- transform(air(), month = factor(month.name[Month]), sd = Wind)
  for (formula in c(
    Temp ~ day * Wind,
    Temp ~ day + offset(Wind),
    Temp ~ poly(day, 2)
  )) {
    expect_refusal(plug_in_fit(formula, data), "`mean`")
  }
  expect_refusal(plug_in_fit(Temp ~ sd, data), "`predict\\(\\)` returns")
  expect_refusal(plug_in_fit(Temp ~ day, data, kernel = f_kernel()), "input kernels")
  expect_refusal(plug_in_fit(cbind(Temp, Temp) ~ day, data), "both named")
})

test_that("a trend that the data cannot determine is never guessed", {
  data <- transform(air(), month = month.name[Month], twice = 2 * Wind)
  data$Ozone[data$month == "June"] <- NA
  fit <- plug_in_fit(cbind(Ozone, Temp) ~ day, data, mean = ~month)
  expect_warning(
    predicted <- predict(fit, data[c(1, 40), ]),
    "\"Ozone\".*row 2",
    class = "coregp_warning"
  )
  expect_identical(is.na(predicted$mean), c(FALSE, TRUE, FALSE, FALSE))
  expect_refusal(predict(fit, data.frame(day = 1, month = "March")), "level \"March\"")
  expect_warning(plug_in_fit(Temp ~ day, data, mean = ~ Wind + twice), "leaves out \"twice\"")
})

test_that("an output with no term of its own keeps its kappa", {
  # Model F, with y1's kappa moved to a term of its own.
  start <- c(f_start[names(f_start) != "term1.kappa[y1]"], "term2.kappa[y1]" = 0.1)
  fit <- update(f_frame_fit(), own_kernel = list(y1 = rbf_kernel(length_scale = 1)), start = start)
  expect_digits(logLik(fit), -3.806871)
  expect_identical(
    grep("kappa", names(gp_objective(fit)$par), value = TRUE),
    c("term1.kappa[y2]", "term2.kappa[y1]")
  )
})
