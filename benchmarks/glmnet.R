# Times cv.glmnet on the job in a folder, by the rule of timing.py, and writes its coefficients.
suppressMessages(library(glmnet))
arguments <- commandArgs(trailingOnly = TRUE)
folder <- arguments[1]
budget <- as.numeric(arguments[4])
numbers <- function(name) {
  path <- file.path(folder, name)
  if (file.exists(path)) readBin(path, "double", file.size(path) / 8)
}
y <- numbers("y")
x <- matrix(numbers("X"), nrow = length(y), byrow = TRUE)
if (file.exists(file.path(folder, "sparse"))) x <- Matrix::Matrix(x, sparse = TRUE)
folds <- numbers("folds") + 1
lambdas <- numbers("lambdas")
weights <- numbers("weights")

times <- c()
while (sum(times) < budget * (if (length(times) == 1) 2 else 1)) {
  start <- Sys.time()
  fit <- cv.glmnet(x, y, weights = weights, family = arguments[2], type.measure = arguments[3],
                   alpha = 0, lambda = lambdas, foldid = folds)
  times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
}
writeBin(as.numeric(fit$glmnet.fit$beta[, ncol(fit$glmnet.fit$beta)]), file.path(folder, "last"))
cat(min(times))
