# R's answers for what development_*.json does not cover. Run from this folder: Rscript development.R
suppressMessages({library(survival); library(rms)})
examples <- "../../engine/centerwise/data/examples/"
d <- read.csv(paste0(examples, "rotterdam.csv"))[seq(1, 2982, by = 6), ]
d$months <- ceiling(d$rtime / 30)
d$entry <- pmin(d$pid %% 7, d$months - 1)
d$size <- factor(d$size, c("<=20", "20-50", ">50"))
summarized <- function(fit) list(coef = unname(coef(fit)), se = unname(sqrt(diag(vcov(fit)))), loglik = fit$loglik[2])
exact <- coxph.control(eps = 1e-12, toler.chol = 1e-13, iter.max = 50)
by_log <- function(x, t, ...) x * log(t)
d$middle <- 1 * (d$size == "20-50")
d$large <- 1 * (d$size == ">50")
out <- list(log_time = list(
  number = summarized(coxph(Surv(months, recur) ~ age + nodes + pgr + tt(pgr), d, tt = by_log, control = exact)),
  levels = summarized(coxph(Surv(entry, months, recur) ~ nodes + middle + large + tt(middle) + tt(large) + strata(meno),
    d, tt = by_log, ties = "breslow", control = exact))))

d$age_c <- d$age - mean(d$age)
d$nodes_c <- d$nodes - mean(d$nodes)
d$arm <- d$hormon - 0.5
out$interaction <- summarized(coxph(Surv(months, recur) ~ age_c * arm + nodes_c, d, control = exact))
out$screen <- summarized(coxph(Surv(months, recur) ~ nodes_c * arm, d, control = exact))
tests <- anova(cph(Surv(months, recur) ~ rcs(age, 4) * size, d, eps = 1e-10))
out$bends <- unname(tests[c(1, 3), "Chi-Square"])

fit <- coxph(Surv(entry, months, recur) ~ age + nodes + size + strata(meno), d, control = exact)
changes <- resid(fit, "dfbetas")
largest <- apply(changes, 1, function(row) row[which.max(abs(row))])
top <- order(-abs(largest))[1:8]
out$influence <- list(row = top, change = unname(largest[top]))
out$martingale <- unname(tapply(resid(coxph(Surv(months, recur) ~ age + I(pid %% 3), d, control = exact)), d$pid %% 3, mean))
bend <- Hmisc::rcspline.eval(d$nodes, nk = 4)
straight <- coxph(Surv(months, recur) ~ nodes, d, control = exact)
out$bend <- coxph(Surv(months, recur) ~ nodes + bend, d, init = c(coef(straight), 0))$score

scores <- prcomp(d[c("pgr", "er", "age")], scale. = TRUE)
out$components <- c(summarized(coxph(Surv(months, recur) ~ nodes + scale(scores$x[, 1:2]), d, control = exact)),
  list(explained = scores$sdev[1:2]^2 / 3))

p <- na.omit(read.csv(paste0(examples, "pbc.csv")))
candidates <- ~ age + sex + edema + bili + albumin + copper + ast + protime + stage + platelet + chol + age:sex + bili:albumin
none <- coxph(Surv(time, status == 2) ~ 1, p)
full <- update(none, candidates)
kept <- function(fit) attr(terms(fit), "term.labels")
for (rule in c("aic", "bic")) {
  k <- if (rule == "aic") 2 else log(sum(p$status == 2))
  out$selection[[rule]] <- list(backward = kept(step(full, direction = "backward", k = k, trace = 0)),
    forward = kept(step(none, candidates, direction = "forward", k = k, trace = 0)),
    stepwise = kept(step(none, candidates, direction = "both", k = k, trace = 0)))
}
fit <- full
repeat {
  tests <- drop1(fit, test = "Chisq")[-1, ]
  if (max(tests$`Pr(>Chi)`) <= 0.05) break
  fit <- update(fit, paste(". ~ . -", rownames(tests)[which.max(tests$`Pr(>Chi)`)]))
}
out$selection$p <- list(backward = kept(fit))
p$score <- predict(update(full, . ~ . - age:sex - bili:albumin))
fit <- lm(update(candidates, score ~ . - age:sex - bili:albumin), p)
repeat {
  losses <- suppressWarnings(drop1(fit))[-1, ]
  smaller <- update(fit, paste(". ~ . -", rownames(losses)[which.min(losses$RSS)]))
  if (summary(smaller)$r.squared < 0.95) break
  fit <- smaller
}
out$stepdown <- list(kept = kept(fit), r_squared = summary(fit)$r.squared)

columns <- list(age = d$age, small = d$age[1:60], pgr = d$pgr, nodes = d$nodes, capped = pmin(d$er, 300), few = pmin(d$nodes, 5))
out$knots <- lapply(columns, function(x) lapply(3:7, function(k) suppressWarnings(Hmisc::rcspline.eval(x, nk = k, knots.only = TRUE))))
jsonlite::write_json(out, "development.json", digits = 12, auto_unbox = TRUE)
