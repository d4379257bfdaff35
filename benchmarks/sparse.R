# Times cv.glmnet once on the sparse job in a folder.
suppressMessages(library(glmnet))
arguments <- commandArgs(trailingOnly = TRUE)
numbers <- function(name) {
  path <- file.path(arguments[1], name)
  readBin(path, "double", file.size(path) / 8)
}
x <- Matrix::sparseMatrix(
  j = numbers("indices"), p = numbers("indptr"), x = numbers("data"),
  dims = numbers("shape"), index1 = FALSE
)
y <- numbers("y")
folds <- numbers("folds") + 1
lambdas <- numbers("lambdas")
time <- system.time(
  cv.glmnet(x, y, family = arguments[2], alpha = 0, lambda = lambdas, foldid = folds)
)
cat(time[["elapsed"]])
