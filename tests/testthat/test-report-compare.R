test_that("comparisons that are not valid are refused", {
  joint <- plug_in_fit(cbind(Ozone, Temp) ~ day, air())
  apart <- update(joint, rank = 0)
  table <- anova(apart, joint)
  expect_identical(row.names(table), c("apart", "joint"))
  expect_equal(
    table[2, "Pr(>Chisq)"],
    stats::pchisq(2 * c(logLik(joint) - logLik(apart)), 1, lower.tail = FALSE)
  )
  sloped <- update(joint, mean = ~ . + Wind)
  expect_refusal(anova(joint, sloped), "REML")
  expect_warning(AIC(joint, sloped), "REML", class = "coregp_warning")
  expect_warning(
    BIC(joint, update(joint, data = transform(air(), Temp = Temp / 2))),
    "different data"
  )
  expect_refusal(anova(joint, update(joint, method = "ML")), "REML and some ML")
  expect_refusal(anova(joint, update(joint, transform = "log")), "AIC")
  expect_identical(anova(update(joint, method = "ML"), update(sloped, method = "ML"))$Df[2], 2)
})

test_that("trends of equal size, and censoring, tell fits apart", {
  data <- transform(air()[1:30, ], odd = day %% 2 == 1, late = day > 15, low = Temp < 60)
  at <- function(..., rows = 1:30) plug_in_fit(Temp ~ day, data[rows, ], optimize = FALSE, ...)
  expect_refusal(anova(at(mean = ~odd), at(mean = ~late)), "depend on the trend")
  expect_refusal(anova(at(mean = ~ scale(day)), at(mean = ~ scale(Wind))), "depend on the trend")
  expect_no_warning(AIC(at(mean = ~ odd + Wind), at(mean = ~ Wind + odd, rows = 30:1)))
  expect_refusal(anova(at(method = "ML"), at(censored = "low")), "different data")
})
