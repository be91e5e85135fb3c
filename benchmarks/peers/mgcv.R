# One fit of both variances by mgcv, whose REML criterion is the paper's. Argument: a CSV of time, event, center, x.
suppressMessages({library(mgcv); library(jsonlite)})
d <- read.csv(commandArgs(TRUE)[1]); d$center <- factor(d$center)
fit <- function(d) gam(time ~ x + s(center, bs = "re") + s(center, by = x, bs = "re"),
                       family = cox.ph(), weights = event, data = d, method = "REML")
invisible(fit(transform(head(d[sample(nrow(d)), ], 200), center = factor(as.integer(center) %% 5))))  # loads its code
seconds <- system.time(model <- fit(d))[["elapsed"]]
invisible(capture.output(deviations <- gam.vcomp(model)))
if (is.matrix(deviations)) deviations <- deviations[, 1]
cat(toJSON(list(seconds = seconds, log_hr = unname(coef(model)["x"]), variances = unname(unlist(deviations))[1:2]^2),
           auto_unbox = TRUE, digits = NA), "\n")
