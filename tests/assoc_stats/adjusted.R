# Tests of the first column against the second, and against `group`, given `site` and `age`, as JSON.
table <- read.csv(commandArgs(trailingOnly = TRUE)[1])
slope <- summary(lm(table[[1]] ~ table[[2]] + site + age, table))$coefficients[2, ]
left <- function(v) residuals(lm(v ~ site + age, table))
fit <- lm(table[[1]] ~ group + site + age, table)
x <- model.matrix(fit)
weights <- solve(crossprod(x), t(x))[2, ]
free <- hatvalues(fit) < 1 - 1e-9
hc2 <- sum((weights^2 * residuals(fit)^2 / (1 - hatvalues(fit)))[free])
found <- list(r = cor(left(table[[1]]), left(table[[2]])), p = slope[[4]], t = coef(fit)[[2]] / sqrt(hc2))
cat(jsonlite::toJSON(found, digits = NA, auto_unbox = TRUE))
