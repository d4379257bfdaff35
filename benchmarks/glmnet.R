# Times cv.glmnet on the job in a folder, by the rule of timing.py, and writes its coefficients.
suppressMessages(library(glmnet))
arguments <- commandArgs(trailingOnly = TRUE)
folder <- arguments[1]
family <- arguments[2]
budget <- as.numeric(arguments[3])
numbers <- function(name) {
  path <- file.path(folder, name)
  readBin(path, "double", file.size(path) / 8)
}
y <- numbers("y")
x <- matrix(numbers("X"), nrow = length(y), byrow = TRUE)
folds <- numbers("folds") + 1
lambdas <- numbers("lambdas")

times <- c()
while (sum(times) < budget * (if (length(times) == 1) 2 else 1)) {
  start <- Sys.time()
  fit <- cv.glmnet(x, y, family = family, alpha = 0, lambda = lambdas, foldid = folds)
  times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
}
writeBin(as.numeric(fit$glmnet.fit$beta[, ncol(fit$glmnet.fit$beta)]), file.path(folder, "last"))
cat(min(times))
