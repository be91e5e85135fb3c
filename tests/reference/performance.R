# Writes performance.json: survival and metafor on pbc and lung. Run from this folder.
suppressMessages({library(survival); library(metafor); library(jsonlite)})
example <- function(name) read.csv(sprintf("../../engine/centerwise/data/examples/%s.csv", name))
c_of <- function(k) c(k$concordance, sqrt(k$var))
slope_of <- function(f) unname(c(coef(f), sqrt(if (is.null(f$naive.var)) f$var else f$naive.var)))
pool <- function(y, se) with(rma(y, sei = se, control = list(threshold = 1e-10)), c(k, beta, se, tau2))
cloglog <- function(p) log(-log(1 - p))

pbc <- transform(example("pbc"), risk = 1 - 0.8^(bili^0.9), dead = status == 2, stop = age + time / 365.25)
pbc <- transform(pbc, x = cloglog(risk), cut = pmin(time, 1826), case = dead & time <= 1826)
paired <- concordance(coxph(Surv(time, dead) ~ bili, pbc), coxph(Surv(time, dead) ~ age, pbc))
slope <- coxph(Surv(cut, case) ~ x, pbc)
knots <- sort(pbc$x)[floor(c(0.1, 0.5, 0.9) * nrow(pbc)) + 1]
spline <- coxph(Surv(cut, case) ~ splines::ns(x, knots = knots[2], Boundary.knots = knots[-2]), pbc)
at <- function(fit, x, ...) summary(survfit(fit, data.frame(x = x), conf.type = "log-log", ...), times = 1826)
low <- at(spline, sort(pbc$x)[floor(0.005 * nrow(pbc)) + 1])
state <- with(pbc, factor(ifelse(time > 3000, 0, status), 0:2))
gray <- finegray(Surv(pmin(time, 3000), state) ~ x, pbc, etype = "2")

lung <- transform(subset(example("lung"), !is.na(inst)), risk = 1 - 0.4^exp(0.02 * (age - 62)), dead = status == 2)
lung <- transform(lung, x = cloglog(risk), cut = pmin(time, 365), case = dead & time <= 365)
centers <- t(sapply(split(lung, lung$inst), function(s) {
  own <- tryCatch(slope_of(coxph(Surv(cut, case) ~ x, s, eps = 1e-11)), warning = function(w) c(NA, NA))
  km <- summary(survfit(Surv(time, dead) ~ 1, s), times = 365, extend = TRUE)
  c(own, if (km$n.risk == 0 && km$surv > 0) c(NA, NA) else c((1 - km$surv) / mean(s$risk), km$std.err / (1 - km$surv)))
}))
slopes <- centers[is.finite(centers[, 2]) & centers[, 2] > 0, 1:2]
ratios <- centers[is.finite(centers[, 4]) & centers[, 4] > 0, 3:4]

write_json(list(
  royston = unname(royston(coxph(Surv(time, dead) ~ bili, pbc))[1:2]),
  paired = unname(c(-diff(coef(paired)), sqrt(c(1, -1) %*% vcov(paired) %*% c(1, -1)))),
  delayed = c_of(concordance(Surv(age, stop, dead) ~ bili, pbc, reverse = TRUE)),
  delayed_within = c_of(concordance(Surv(age, stop, dead) ~ bili + strata(edema), pbc, reverse = TRUE)),
  slope = slope_of(slope),
  intercept = cloglog(1 - at(slope, 0)$surv),
  curve_start = 1 - c(low$surv, low$upper, low$lower),
  mean_error = mean(abs(1 - c(at(spline, pbc$x, se.fit = FALSE)$surv) - pbc$risk)),
  wolbers = c_of(concordance(Surv(ifelse(status == 1, 1e5, time), dead) ~ bili, pbc, reverse = TRUE)),
  incidence = summary(survfit(Surv(time, factor(status)) ~ 1, pbc), times = 3000)$pstate[3],
  fine_gray = slope_of(coxph(Surv(fgstart, fgstop, fgstatus) ~ x, gray, weights = fgwt)),
  within_slope = slope_of(coxph(Surv(cut, case) ~ x + strata(inst), lung)),
  within_uno = c_of(concordance(Surv(time, dead) ~ age + strata(sex), lung, reverse = TRUE, timewt = "n/G2", ymax = 365)),
  centers = unname(centers),
  pooled_slope = pool(slopes[, 1], slopes[, 2]),
  pooled_ratio = pool(log(ratios[, 1]), ratios[, 2])
), "performance.json", digits = I(12), na = "null", auto_unbox = TRUE, pretty = TRUE)
