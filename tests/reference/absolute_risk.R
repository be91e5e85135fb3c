# Writes absolute_risk.json: survfit's risks on pbc with strata, delayed entry, log time, shrinkage and a
# competing event. Run from this folder.
suppressMessages({library(survival); library(jsonlite)})
d <- read.csv("../../engine/centerwise/data/examples/pbc.csv")
d$death <- d$status == 2
d$entry <- floor(d$time * (d$id %% 4) / 10)
patients <- data.frame(age = c(45, 62), bili = c(1, 5), sex = c("f", "m"), edema = c(0, 0))
times <- c(730, 1826, 2922)
risks <- function(curves) with(summary(curves, times = times), list(risk = 1 - c(surv), lower = 1 - c(upper), upper = 1 - c(lower)))
from <- function(fit) risks(survfit(fit, newdata = patients, conf.type = "log-log"))
out <- list(survival = as.character(packageVersion("survival")), patients = patients, times = times)

out$plain <- from(plain <- coxph(Surv(time, death) ~ age + log(bili) + sex, d))
out$strata <- from(coxph(Surv(time, death) ~ age + log(bili) + sex + strata(edema), d))
out$entry <- from(coxph(Surv(entry, time, death) ~ age + log(bili) + sex, d, ties = "breslow"))
out$shrunken <- from(coxph(Surv(time, death) ~ age + log(bili) + sex, d, init = 0.8 * coef(plain), iter.max = 0))["risk"]

cuts <- sort(unique(d$time[d$death]))
split <- survSplit(Surv(time, death) ~ age + bili + sex, d, cut = cuts, start = "from")
design <- function(rows, time) with(rows, cbind(age, log(bili), sex == "m", log(bili) * log(time)))
x <- design(split, split$time)
timed <- coxph(Surv(from, time, death) ~ x, split)
# survfit's variance along a path holds the covariates at their latest values, so the delta method is written out.
cumulative <- function(beta, patient) {
  risk <- exp(x %*% beta)
  steps <- sapply(cuts, function(at) {
    here <- split$from < at & split$time >= at
    dying <- here & split$time == at & split$death == 1
    parts <- exp(sum(design(patient, at) * beta)) / (sum(risk[here]) - (seq(sum(dying)) - 1) * mean(risk[dying]))
    c(sum(parts), sum(parts^2))
  })
  steps %*% outer(cuts, times, "<=")
}
paths <- lapply(1:2, function(i) {
  at <- function(shift) cumulative(coef(timed) + shift, patients[i, ])
  gradient <- sapply(1:4, function(j) (at(1e-6 * (1:4 == j)) - at(-1e-6 * (1:4 == j)))[1, ] / 2e-6)
  hazard <- at(0)[1, ]
  stretch <- exp(qnorm(0.975) * sqrt(at(0)[2, ] + diag(gradient %*% vcov(timed) %*% t(gradient))) / hazard)
  list(risk = 1 - exp(-hazard), lower = 1 - exp(-hazard / stretch), upper = 1 - exp(-hazard * stretch))
})
out$log_time <- Map(c, paths[[1]], paths[[2]])

both <- coxph(Surv(time, factor(status)) ~ age + log(bili) + sex, d, id = id)
out$competing <- list(risk = c(summary(survfit(both, newdata = patients), times = times)$pstate[, , 3]))
write_json(out, "absolute_risk.json", digits = I(10), auto_unbox = TRUE)
