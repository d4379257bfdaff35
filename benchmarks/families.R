# Times cv.glmnet on a job of several classes or targets, by the rule of timing.py.
suppressMessages(library(glmnet))
arguments <- commandArgs(trailingOnly = TRUE)
job <- lapply(c(x = "X", y = "y", folds = "folds", lambdas = "lambdas"), function(name) {
  drop(as.matrix(read.table(file.path(arguments[1], name))))
})
budget <- as.numeric(arguments[3])

times <- c()
while (sum(times) < budget * (1 + (length(times) == 1))) {
  times <- c(times, system.time(cv.glmnet(
    job$x, job$y, family = arguments[2], alpha = 0, lambda = job$lambdas, foldid = job$folds + 1
  ), gcFirst = FALSE)[["elapsed"]])
}
cat(min(times))
