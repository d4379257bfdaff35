# Times the lasso or best subset on the job in a folder, by the rule of timing.py.
suppressMessages({
  library(glmnet)
  library(leaps)
})
arguments <- commandArgs(trailingOnly = TRUE)
budget <- as.numeric(arguments[3])
numbers <- function(name) {
  path <- file.path(arguments[1], name)
  readBin(path, "double", file.size(path) / 8)
}
y <- numbers("y")
x <- matrix(numbers("X"), nrow = length(y), byrow = TRUE)
colnames(x) <- paste0("x", seq_len(ncol(x)))
folds <- numbers("folds") + 1
lambdas <- numbers("values") / (2 * length(y))

lasso <- function() cv.glmnet(x, y, lambda = lambdas, foldid = folds)

# leaps has no cross-validation of its own.
best_subset <- function() {
  errors <- sapply(unique(folds), function(fold) {
    held <- folds == fold
    search <- regsubsets(x[!held, ], y[!held], nvmax = ncol(x))
    sapply(coef(search, seq_len(ncol(x))), function(b) {
      mean((y[held] - b[1] - x[held, names(b)[-1], drop = FALSE] %*% b[-1])^2)
    })
  })
  coef(regsubsets(x, y, nvmax = ncol(x)), which.min(rowMeans(errors)))
}

times <- c()
while (sum(times) < budget * (if (length(times) == 1) 2 else 1)) {
  start <- Sys.time()
  get(arguments[2])()
  times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
}
cat(min(times))
