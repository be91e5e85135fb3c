# One fit by coxme. Arguments: a CSV of time, event, center, x; then two variances to fix, or none to estimate them.
suppressMessages({library(coxme); library(jsonlite)})
arguments <- commandArgs(TRUE); d <- read.csv(arguments[1])
model <- Surv(time, event) ~ x + (1 | center) + (x | center)
seconds <- system.time(
  if (length(arguments) > 1) coxme(model, d, ties = "breslow", vfixed = as.list(as.numeric(arguments[2:3])))
  else coxme(model, d, ties = "breslow")
)[["elapsed"]]
cat(toJSON(list(seconds = seconds), auto_unbox = TRUE), "\n")
