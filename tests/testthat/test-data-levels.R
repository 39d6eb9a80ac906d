# nolint start: object_usage_linter.
with_cover <- function(cover, mean = ~cover) {
  data <- withr::with_seed(1, transform(wave(24), cover = cover))
  plug_in_fit(y ~ x, data, mean = mean, optimize = FALSE)
}
# nolint end

test_that("one level in several spellings is noticed", {
  for (type in list(identity, factor)) {
    expect_refusal(with_cover(type(c("Forest", "Forest ", "Bog"))), "\"Forest \".*spaces")
    expect_refusal(with_cover(type(c("Forest", "Forest\u00a0", "Bog"))), "spaces")
    expect_warning(with_cover(type(c("Forest", "forest", "Bog"))), "\"forest\".*case")
    expect_warning(with_cover(type(c("Forest", "n/a", "Bog"))), "\"n/a\".*\n.*na.strings")
  }
  spellings <- c(
    "Fore\u0302t",
    "For\u00eat.",
    "**For\u00eat**",
    "<b>For\u00eat</b>",
    "\uff26or\u00eat"
  )
  for (spelling in spellings) {
    expect_warning(with_cover(c("For\u00eat", spelling, "Bog")), "differ only in")
  }
  expect_warning(output_levels(c("north", "north."), "sensor"), "differ only in")
  expect_silent(with_cover(c("A+", "A-", "1.5", "15")))
  expect_silent(with_cover(c("Forest", "forest ", "Bog"), ~ tolower(trimws(cover))))
  fit <- with_cover(c("Forest", "Bog"))
  expect_refusal(predict(fit, data.frame(x = 1, cover = "forest")), "Did you mean \"Forest\"")
})

test_that("a blank level is missing", {
  expected <- suppressWarnings(with_cover(c("Forest", "Bog", "Forest", NA)))
  for (blank in c("", " ")) {
    for (type in list(identity, factor)) {
      expect_warning(fit <- with_cover(type(c("Forest", "Bog", "Forest", blank))), "6 .*\"cover\"")
      expect_equal(coef(fit), coef(expected))
      expect_identical(mean_at(fit, data.frame(x = 1, cover = blank)), NA_real_)
    }
  }
})

test_that("numbers that were read as text do not become levels", {
  expect_refusal(with_cover(c("5,3", "6,1", "7")), "\"5,3\".*\n.*decimal comma")
  expect_refusal(with_cover(c("5.3", "6.1", "n/a")), "\"n/a\"")
  expect_refusal(with_cover(c("5.3", "6.1", "<0.2")), "\"<0.2\"")
  expect_refusal(with_cover(paste0(1:12, "%")), "\"1%\"")
  expect_silent(with_cover(c("5,3", "6,1"), ~ factor(cover)))
  expect_silent(with_cover(c("5,3", "6,1"), ~ as.numeric(sub(",", ".", cover))))
  expect_silent(with_cover(factor(c(0.5, 1, 2))))
  expect_silent(with_cover(c("<5", "5-10", ">10")))
})

test_that("a byte-order mark in the first name is named", {
  for (name in c("\ufeffx", "X.U.FEFF.x", "\u00ef..x")) {
    data <- rlang::set_names(data.frame(1:3, 4:6), c(name, "y"))
    expect_refusal(plug_in_fit(y ~ x, data), "byte-order mark")
  }
})

test_that("a header that was read as a row is named", {
  data <- utils::read.csv(text = "Survey,\nx,y\n1,2\n3,4")
  expect_refusal(plug_in_fit(y ~ x, data), "Row 1 holds that name.*skip")
})
