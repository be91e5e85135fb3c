# Seconds for rms::validate, without and with backward selection. Arguments: a CSV file, the resamples.
suppressMessages(library(rms))
arguments <- commandArgs(TRUE)
d <- read.csv(arguments[1])
fit <- cph(Surv(time, event) ~ rcs(age, 4) + rcs(nodes, 4) + rcs(pgr, 4) + rcs(er, 4) + meno + hormon + chemo + size + grade,
  data = d, x = TRUE, y = TRUE)
timed <- function(bw) {
  set.seed(1)
  seconds <- system.time(capture.output(v <- validate(fit, B = as.integer(arguments[2]), bw = bw)))[["elapsed"]]
  list(seconds = seconds, c_index = (1 + abs(v["Dxy", "index.corrected"])) / 2, slope = v["Slope", "index.corrected"])
}
invisible(validate(fit, B = 3))
cat(jsonlite::toJSON(list(none = timed(FALSE), backward = timed(TRUE)), auto_unbox = TRUE, digits = NA), "\n")
