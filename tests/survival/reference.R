# Reference values from R's survival package, as JSON.
# Rscript reference.R CASE.csv...  Columns: time, event, stratum, signature, covariates z*, variables x*.
library(survival)

reference <- function(path) {
  case <- read.csv(path)
  columns <- function(prefix) grep(paste0("^", prefix), names(case), value = TRUE)
  model <- function(...) reformulate(c(..., "strata(stratum)"), "Surv(time, event)", env = environment())
  exact <- coxph.control(eps = 1e-11, toler.chol = 1e-13, iter.max = 100, timefix = FALSE)
  cox <- function(...) coxph(model(columns("z"), ...), case, control = exact, model = TRUE)
  best <- function(fit) tail(fit$loglik, 1)
  ratio_p <- function(larger, smaller) pchisq(2 * (best(larger) - best(smaller)), 1, lower.tail = FALSE)
  alone <- cox()
  with_signature <- cox("signature")

  variable <- function(name, detailed) {
    x <- case[[name]]
    case$x <<- (x - median(x)) / IQR(x)
    case$high <<- x >= median(x)
    fit <- cox("x")
    interval <- exp(confint(fit)["x", ])
    found <- list(
      hr = exp(coef(fit)[["x"]]), hr_low = interval[[1]], hr_high = interval[[2]], p = ratio_p(fit, alone),
      logrank_p = if (all(case$high)) NA else survdiff(model("high"), case)$pvalue
    )
    if (!detailed) return(found)
    added <- cox("signature", "x")
    c(found, list(
      added_hr = exp(coef(added)[["x"]]), added_p = ratio_p(added, with_signature),
      interaction_p = ratio_p(cox("signature * x"), added),
      c_index = concordance(model("x"), case, reverse = TRUE)$concordance,
      c_index_se = sqrt(concordance(model("x"), case, reverse = TRUE)$var)
    ))
  }

  curve <- survfit(Surv(time, event) ~ 1, case, conf.type = "log-log")
  slope <- coxph(Surv(time, event) ~ signature, case, control = exact, model = TRUE)
  ends <- data.frame(signature = range(case$signature))
  horizon <- summary(survfit(slope, ends, conf.type = "log-log"), times = median(case$time))
  list(
    variables = Map(variable, columns("x"), seq_along(columns("x")) <= 30),
    residuals = unname(residuals(with_signature)),
    zph = unname(cox.zph(with_signature)$table[, "p"]),
    curve = unclass(curve)[c("time", "n.risk", "n.event", "n.censor", "surv", "lower", "upper")],
    horizon = lapply(unclass(horizon)[c("surv", "lower", "upper")], as.vector)
  )
}

cat(jsonlite::toJSON(lapply(commandArgs(TRUE), reference), digits = NA, auto_unbox = TRUE, na = "null"))
