# Writes imputation.json: mice on pbc, and its pooling of five fits. Run from this folder.
suppressMessages({library(survival); library(mice); library(jsonlite)})
raw <- read.csv("../../engine/centerwise/data/examples/pbc.csv")
d <- with(raw, data.frame(time, event = as.integer(status == 2), trt, age, sex = factor(sex), ascites, hepato, spiders,
  edema, bili = log(bili), chol = log(chol), albumin, copper = log(copper), alk.phos = log(alk.phos), ast = log(ast),
  trig = log(trig), platelet, protime = log(protime), stage = factor(stage)))
d$hazard <- nelsonaalen(d, time, event)
predictors <- make.predictorMatrix(d)
predictors[, "time"] <- 0
imputed <- mice(d, m = 200, maxit = 10, predictorMatrix = predictors, printFlag = FALSE, seed = 1,
  defaultMethod = c("pmm", "pmm", "polyreg", "polr"))
fits <- with(imputed, coxph(Surv(time, event) ~ age + edema + bili + albumin + protime + copper + ast + chol + ascites +
  hepato + I(stage == 3) + I(stage == 4)))$analyses
pooled <- pool(as.mira(fits), dfcom = Inf)$pooled

five <- fits[1:5]
few <- pool(as.mira(five), dfcom = 1e12)
limits <- summary(few, conf.int = TRUE)
joint <- mitml::testConstraints(qhat = sapply(five, function(f) setNames(coef(f), letters[1:12])),
  uhat = simplify2array(lapply(five, function(f) structure(vcov(f), dimnames = list(letters[1:12], letters[1:12])))),
  constraints = c("g", "h", "i"), method = "D1")
write_json(list(
  versions = list(mice = as.character(packageVersion("mice")), mitml = as.character(packageVersion("mitml"))),
  terms = as.character(pooled$term), coefficients = pooled$estimate, se = sqrt(pooled$t),
  five = list(coefficients = lapply(five, function(f) unname(coef(f))), covariances = lapply(five, function(f) unname(vcov(f))),
    se = limits$std.error, p = limits$p.value, lower = limits[["2.5 %"]], joint_terms = 6:8, joint_p = joint$test[1, "P(>F)"])
), "imputation.json", digits = I(10), auto_unbox = TRUE)
