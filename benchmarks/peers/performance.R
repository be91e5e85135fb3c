# Seconds for survival and metafor to give the numbers of the Performance page. Columns: time, event, center, risk.
suppressMessages({library(survival); library(metafor); library(jsonlite)})
arguments <- commandArgs(TRUE)
trial <- read.csv(arguments[1])
horizon <- as.numeric(arguments[2])

page <- function(d) {
  d <- transform(d, x = log(-log(1 - risk)), cut = pmin(time, horizon), case = event == 1 & time <= horizon)
  rankit <- function(x) qnorm((rank(x) - 3 / 8) / (length(x) + 1 / 4))
  observed <- function(group) summary(survfit(Surv(time, event) ~ group, d), times = horizon, extend = TRUE)
  censoring <- survfit(Surv(time, 1 - event) ~ 1, d, se.fit = FALSE)
  d$weight <- with(d, (case | time >= horizon) / c(1, censoring$surv)[findInterval(cut, censoring$time, left.open = TRUE) + 1])
  known <- subset(d, weight > 0)

  harrell <- concordance(Surv(time, event) ~ risk, d, reverse = TRUE)
  concordance(Surv(time, event) ~ risk + strata(center), d, reverse = TRUE)
  concordance(Surv(time, event) ~ risk, d, reverse = TRUE, timewt = "n/G2", ymax = horizon)
  # Center by center, as strata() fails where a center has no events.
  for (s in split(d, d$center)) if (nrow(s) > 1 && any(s$case))
    concordancefit(Surv(s$time, s$event), s$risk, reverse = TRUE, timewt = "n/G2", ymax = horizon)
  concordance(as.numeric(case) ~ risk, known, weights = weight)
  concordance(as.numeric(case) ~ risk + strata(center), known, weights = weight)
  coxph(Surv(time, event) ~ rankit(risk), d)
  coxph(Surv(time, event) ~ ave(risk, center, FUN = rankit) + strata(center), d)

  slope <- coxph(Surv(cut, case) ~ x, d)
  basehaz(slope)
  coxph(Surv(cut, case) ~ x + strata(center), d)
  observed(rep(1, nrow(d)))
  observed(findInterval(d$risk, quantile(d$risk, 1:9 / 10)))
  knots <- quantile(d$x, c(0.1, 0.5, 0.9))
  curve <- coxph(Surv(cut, case) ~ splines::ns(x, knots = knots[2], Boundary.knots = knots[-2]), d, model = TRUE)
  summary(survfit(curve, data.frame(x = seq(min(d$x), max(d$x), length.out = 80))), times = horizon)
  with(d, mean(weight * (case - risk)^2))
  sapply(1:90 / 100, function(p) with(d, mean(weight * (risk >= p) * (case - (1 - case) * p / (1 - p)))))

  own <- t(sapply(split(d, d$center), function(s) {
    if (nrow(s) < 2 || !any(s$case)) return(rep(NA, 4))
    k <- concordancefit(Surv(s$time, s$event), s$risk, reverse = TRUE)
    f <- tryCatch(coxph(Surv(cut, case) ~ x, s), warning = function(w) NULL)
    c(qlogis(k$concordance), sqrt(k$var) / (k$concordance * (1 - k$concordance)), if (is.null(f)) c(NA, NA) else c(coef(f), sqrt(f$var)))
  }))
  km <- observed(d$center)
  pool <- function(y, se) {
    usable <- is.finite(y) & is.finite(se) & se > 1e-8
    fit <- rma(y[usable], sei = se[usable])
    list(predict(fit), blup(fit))
  }
  pool(own[, 1], own[, 2])
  pool(own[, 3], own[, 4])
  pool(log((1 - km$surv) / c(tapply(d$risk, d$center, mean))), km$std.err / (1 - km$surv))
  events <- rowsum(cbind(d$case, d$case - residuals(slope)), d$center)  # to recalibrate each center
  pool(log(events[, 1] / events[, 2]), events[, 1]^-0.5)
  c(harrell$concordance, coef(slope))
}

invisible(page(subset(trial, center %in% head(unique(center), 12))))
runs <- replicate(3, system.time(numbers <<- page(trial))[["elapsed"]])
cat(toJSON(list(seconds = median(runs), numbers = unname(numbers)), auto_unbox = TRUE, digits = 10), "\n")
