# Seconds for mice to impute a table: predictive mean matching, with the outcome as White and Royston advise.
suppressMessages({library(mice); library(jsonlite)})
arguments <- commandArgs(TRUE)
d <- read.csv(arguments[1])
d$hazard <- nelsonaalen(d, time, event)
d$time <- NULL
d$stage <- factor(d$stage)
d$sex <- factor(d$sex)
once <- function(m) mice(d, m = m, maxit = as.integer(arguments[3]), method = "pmm", printFlag = FALSE, seed = 1)
invisible(once(1))
cat(toJSON(list(seconds = system.time(once(as.integer(arguments[2])))[["elapsed"]]), auto_unbox = TRUE), "\n")
