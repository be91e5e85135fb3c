# Score tests and hazard ratios at three cutpoints, within centers and strata, adjusted, with delayed entry and ties.
suppressMessages({library(survival); library(jsonlite)})
set.seed(7); n <- 240
d <- data.frame(center = sample(6, n, TRUE), trial = sample(2, n, TRUE), x = sample(0:3, n, TRUE), entry = sample(0:2, n, TRUE))
d$age <- round(60 + 3 * d$x + rnorm(n, 0, 8))
onset <- ceiling(rexp(n, 0.05 * exp(0.3 * d$x + 0.02 * (d$age - 60) + 0.1 * d$center))); end <- sample(5:15, n, TRUE)
d$time <- d$entry + pmin(onset, end); d$event <- as.integer(onset <= end)
answers <- sapply(c("efron", "breslow"), simplify = FALSE, function(ties) {
  null <- coxph(Surv(entry, time, event) ~ age + strata(center, trial), d, ties = ties)
  t(sapply(1:3, function(cut) {
    model <- Surv(entry, time, event) ~ I(x >= cut) + age + strata(center, trial)
    fit <- coxph(model, d, ties = ties)
    c(coxph(model, d, ties = ties, init = c(0, coef(null)), iter.max = 0)$score, exp(coef(fit)[1]))
  }))
})
write_json(c(answers, list(table = as.list(d))), "scan.json", digits = NA)
