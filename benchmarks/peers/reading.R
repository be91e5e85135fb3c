path <- commandArgs(trailingOnly = TRUE)[1]
cat(jsonlite::toJSON(list(seconds = system.time(read.csv(path))[["elapsed"]]), auto_unbox = TRUE), "\n")
