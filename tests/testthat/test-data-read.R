# A column of any class gives what the plain column with its values gives.

# nolint start: object_usage_linter.
# Each turns whole numbers, some of them NA, into a column of a class and into its plain twin.
column_classes <- function() {
  pair <- function(dressed, plain = identity) list(dressed = dressed, plain = plain)
  date <- function(x) as.Date("2020-01-01") + x
  time <- function(x) as.POSIXct("2020-01-01", tz = "UTC") + 3600 * x
  list(
    integer = pair(as.integer),
    as_is = pair(I),
    array = pair(as.array),
    ts = pair(stats::ts),
    integer64 = pair(bit64::as.integer64),
    labelled = pair(function(x) haven::labelled(x, c(first = 1))),
    spss_value = pair(function(x) haven::labelled_spss(replace(x, is.na(x), -7), na_values = -7)),
    spss_range = pair(function(x) {
      haven::labelled_spss(as.integer(replace(x, is.na(x), 500)), na_range = c(400, 600))
    }),
    tagged = pair(function(x) haven::labelled(replace(x, is.na(x), haven::tagged_na("a")))),
    i_time = pair(data.table::as.ITime),
    i_date = pair(function(x) data.table::as.IDate(date(x)), date),
    posix_lt = pair(function(x) as.POSIXlt(time(x)), time),
    hms = pair(hms::hms, function(x) as.difftime(x, units = "secs")),
    units = pair(function(x) I(with_unit(x, "m")), function(x) with_unit(x, "m"))
  )
}
# nolint end

whole_numbers <- function(n) {
  data <- data.frame(
    x = sample(150, n) + 0,
    z = sample(50, n, TRUE) + 0,
    v = sample(4, n, TRUE) + 0
  )
  data$y <- round(60 + 30 * sin(data$x / 15) + data$z / 2 + rnorm(n, sd = 3))
  data$g <- rep_len(c(1, 2), n)
  data
}

results_of <- function(fit, new) {
  quietly <- function(x) suppressWarnings(x, "coregp_warning")
  list(
    logLik(fit),
    coef(fit),
    predict(fit),
    predict(fit, new),
    residuals(fit),
    augment(fit, newdata = new),
    quietly(log_predictive_density(fit, new)),
    cross_validate(fit)$predictions,
    logLik(quietly(add_observations(fit, new))),
    logLik(quietly(update(fit, mean = ~1))),
    model.frame(fit)
  )
}

test_that("the class of a column does not matter, in any role or method", {
  for (package in c("bit64", "data.table", "haven", "hms", "units")) {
    skip_if_not_installed(package)
  }
  withr::local_seed(1)
  classes <- column_classes()
  numbers <- names(Filter(function(own) identical(own$plain, identity), classes))
  fit_to <- function(data) {
    suppressWarnings(classes = "coregp_dropped_warning", {
      plug_in_fit(y ~ x, data, "g", mean = ~z, known_variance = "v", optimize = FALSE)
    })
  }
  # Every class is an input and a covariate once, and every class of numbers takes the other roles.
  orders <- replicate(2, sample(names(classes)), simplify = FALSE)
  orders <- c(orders, replicate(3, rep_len(sample(numbers), length(classes)), simplify = FALSE))
  for (k in seq_along(classes)) {
    chosen <- rlang::set_names(vapply(orders, `[`, "", k), c("x", "z", "y", "v", "g"))
    data <- whole_numbers(30)
    data[cbind(sample(30, 3), c(1, 2, 4))] <- NA
    in_form <- function(form, rows) {
      columns <- Map(
        function(class, x) classes[[class]][[form]](x),
        chosen,
        data[rows, names(chosen)]
      )
      new_table(columns)
    }
    fits <- lapply(c("dressed", "plain"), function(form) fit_to(in_form(form, 1:24)))
    expected <- results_of(fits[[2]], in_form("plain", 25:30))
    expect_equal(
      results_of(fits[[1]], in_form("dressed", 25:30)),
      expected,
      info = toString(chosen)
    )
    expect_equal(predict(fits[[2]], in_form("dressed", 25:30)), expected[[4]])
    expect_equal(plot(fits[[1]])$data, plot(fits[[2]])$data)
    if (chosen[["x"]] %in% c("i_date", "hms", "integer64", "spss_value")) {
      expect_equal(nrow(expect_silent(drawn_points(plot(fits[[1]])))), nobs(fits[[1]]))
    }
  }
})

test_that("gp_fit() and single arguments read classes too", {
  skip_if_not_installed("bit64")
  skip_if_not_installed("haven")
  x <- data.frame(x = bit64::as.integer64(c(0, 1, 0, 5)), output = c(1, 1, 2, 2))
  fit <- f_matrix_fit(x, haven::labelled_spss(c(f_y, -99), na_values = -99))
  expect_digits(logLik(fit), -3.806871)
  expect_equal(predict(fit, threshold = bit64::as.integer64(1)), predict(fit, threshold = 1))
  labels <- c(-1, -2, NA, 0)
  expect_equal(
    predict(fit, x, average_by = bit64::as.integer64(labels)),
    predict(fit, x, average_by = labels)
  )
  expect_equal(
    cross_validate(fit, folds = bit64::as.integer64(-(1:4))),
    cross_validate(fit, folds = -c(1, 2, 3, 4))
  )
})

test_that("a column that the model does not use is handed back as it came", {
  skip_if_not_installed("bit64")
  data <- transform(f_long, id = bit64::as.integer64("9007199254740993") + 0:2)
  expect_identical(expect_silent(augment(f_frame_fit(data)))$id, data$id)
})

test_that("a duration in new rows is converted, whatever its class", {
  skip_if_not_installed("hms")
  fit <- f_frame_fit(transform(f_long, x = as.difftime(x, units = "hours")))
  expect_digits(mean_at(fit, data.frame(x = hms::hms(3600))), c(1.980275, 0.922656))
})

test_that("a data.table that changes in place does not change its fit", {
  skip_if_not_installed("data.table")
  withr::local_seed(1)
  data <- transform(wave(20), cover = factor(c("a", "b")), note = 1:20)
  table <- data.table::as.data.table(data)
  fits <- list(
    plug_in_fit(y ~ x, table, mean = ~cover),
    plug_in_fit(y ~ x, data, mean = ~ table$note),
    gp_fit(table[, "x"], table$y, rbf_kernel())
  )
  state <- function() lapply(fits, function(fit) list(augment(fit), logLik(update(fit)), fit$model))
  saved <- unserialize(serialize(state(), NULL))
  data.table::setkeyv(table, "x")
  data.table::set(table, 1:3, "y", 9)
  data.table::setnames(table, "x", "u")
  expect_identical(state(), saved)
})

test_that("a factor in new rows keeps the codes that it had in training", {
  withr::local_seed(1)
  data <- transform(wave(20), dose = factor(c("low", "high"), c("low", "high")))
  fit <- plug_in_fit(y ~ as.numeric(dose) + x, data, optimize = FALSE)
  expect_close(mean_at(fit, droplevels(data[2, ])), mean_at(fit, data)[2])
})
