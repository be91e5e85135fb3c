# Writes frailty.json: R's answers for curves, tests and frailty models on frailty_trial.csv, which it simulates.
# Run from this folder: Rscript frailty.R
suppressMessages({library(survival); library(coxme); library(mgcv); library(jsonlite)})
set.seed(20); n <- 700
d <- data.frame(center = sample(14, n, TRUE), score = round(rnorm(n, 5, 2), 1), age = round(rnorm(n, 60, 9)),
                trial = sample(3, n, TRUE), entry = round(runif(n, 0, 2) * rbinom(n, 1, 0.5), 1))
b <- matrix(rnorm(28, 0, c(0.4, 0.12)), 14, byrow = TRUE)
onset <- rexp(n, 0.1 * exp(b[d$center, 1] + (0.3 + b[d$center, 2]) * (d$score - 5) + 0.02 * (d$age - 60) + 0.2 * d$trial))
rival <- rexp(n, 0.04); end <- runif(n, 3, 10)
d$time <- round(d$entry + ceiling(10 * pmin(onset, rival, end)) / 10, 1)
d$status <- ifelse(onset <= pmin(rival, end), 1, ifelse(rival <= end, 2, 0))
write.csv(d, "frailty_trial.csv", row.names = FALSE)

d <- transform(d, event = as.integer(status == 1), group = findInterval(score, c(4, 6)), x = as.integer(score >= 5))
d <- transform(d, g1 = as.integer(group == 1), g2 = as.integer(group == 2), z = (score - mean(score)) / sd(score))
times <- c(1, 3, 6)
rates <- function(f) { s <- summary(f, times = times)
  list(value = s$surv, se = s$std.err, low = s$lower, high = s$upper, at_risk = s$n.risk, median = unname(quantile(f, 0.5)$quantile)) }
incidence <- summary(survfit(Surv(time, factor(status)) ~ 1, d), times = times)
late <- summary(survfit(Surv(entry, time, factor(status)) ~ 1, d, id = seq_len(n)), times = times)
control <- coxme.control(sparse = c(1e6, 0), eps = 1e-11, iter.max = 100)
fixed <- function(formula, variances) { f <- coxme(formula, d, vfixed = as.list(variances), control = control)
  list(variances = I(variances), beta = I(unname(fixef(f))), se = I(sqrt(diag(as.matrix(vcov(f))))), integrated = unname(f$loglik[2])) }
reml <- function(formula) { f <- gam(formula, family = cox.ph(), weights = event, method = "REML", data = transform(d, center = factor(center)))
  list(variances = I(unname(1 / f$sp * sapply(f$smooth, function(s) s$S.scale))), beta = I(unname(coef(f)[1:f$nsdf]))) }
zph <- function(f) unname(cox.zph(f)$table[, "chisq"])
cox <- function(f) list(beta = I(unname(coef(f))), se = I(unname(sqrt(diag(vcov(f))))), loglik = f$loglik[2], zph = zph(f))

write_json(list(
  times = times,
  kaplan_meier = rates(survfit(Surv(time, event) ~ 1, d, conf.type = "log-log")),
  kaplan_meier_late = rates(survfit(Surv(entry, time, event) ~ 1, d, conf.type = "log-log")),
  incidence = list(value = incidence$pstate[, 2], se = incidence$std.err[, 2]),
  incidence_late = list(value = late$pstate[, 2]),
  log_rank = survdiff(Surv(time, event) ~ group, d)$chisq,
  log_rank_stratified = survdiff(Surv(time, event) ~ group + strata(trial), d)$chisq,
  cox_late_stratified = cox(coxph(Surv(entry, time, event) ~ x + age + strata(trial), d)),
  fixed = list(
    contrasts = fixed(Surv(time, event) ~ g1 + g2 + (1 | center) + (g1 | center) + (g2 | center), c(0.2, 0.05, 0.1)),
    trend = fixed(Surv(time, event) ~ group + (1 | center) + (group | center), c(0.2, 0.05)),
    continuous = fixed(Surv(time, event) ~ z + (1 | center) + (z | center), c(0.2, 0.05)),
    late = fixed(Surv(entry, time, event) ~ x + age + (1 | center) + (x | center), c(0.2, 0.05)),
    stratified = fixed(Surv(time, event) ~ x + age + strata(trial) + (1 | center) + (x | center), c(0.2, 0.05))),
  mode = list(
    contrasts = reml(time ~ g1 + g2 + s(center, bs = "re") + s(center, by = g1, bs = "re") + s(center, by = g2, bs = "re")),
    trend = reml(time ~ group + s(center, bs = "re") + s(center, by = group, bs = "re")),
    continuous = reml(time ~ z + s(center, bs = "re") + s(center, by = z, bs = "re")))
), "frailty.json", auto_unbox = TRUE, digits = I(12), pretty = TRUE)
