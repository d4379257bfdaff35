# Everything installs under .tools/ and .venv/, from uv.lock. Only Python and make are needed:
# uv fetches the release in .python-version if the machine lacks it.
PYTHON ?= python3
UV := .tools/uv/bin/uv
RUN := $(UV) run --locked
BACKENDS ?= $(CURDIR)/.tools/backends

.PHONY: run test check openapi bench backends

run: $(UV)
	$(RUN) --no-dev ridged serve

test: $(UV)
	$(RUN) pytest

check: $(UV)
	$(RUN) ruff check
	$(RUN) ruff format --check
	$(RUN) mypy
	$(RUN) lint-imports

openapi: $(UV)
	$(RUN) ridged openapi > openapi/openapi.json

# Unpinned, OpenBLAS picks this processor's own kernels, for the peers and for us alike.
bench: $(UV) .tools/r/bin/Rscript .tools/mlserver/bin/mlserver
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE -u PYTHONDONTWRITEBYTECODE \
		$(RUN) --group bench python -m benchmarks $(ARGS)

# PostgreSQL and SeaweedFS, without which the tests of replicas skip.
backends: $(BACKENDS)/bin/weed

$(BACKENDS)/bin/weed:
	@command -v micromamba > /dev/null || { echo "make backends needs micromamba."; exit 1; }
	micromamba create --yes --quiet --prefix $(BACKENDS) --channel conda-forge \
		'postgresql=18' 'seaweedfs=4.18'

$(UV):
	$(PYTHON) -m venv .tools/uv
	.tools/uv/bin/pip install --quiet 'uv>=0.14,<0.15'

# MLServer's current release needs an older Python than ridged does.
.tools/mlserver/bin/mlserver: | $(UV)
	micromamba create --yes --quiet --prefix $(CURDIR)/.tools/mlserver --channel conda-forge python=3.12
	$(UV) pip install --quiet --python .tools/mlserver mlserver mlserver-sklearn

.tools/r/bin/Rscript:
	@command -v micromamba > /dev/null || { echo "make bench needs micromamba to install R."; exit 1; }
	micromamba create --yes --quiet --prefix $(CURDIR)/.tools/r --channel conda-forge r-glmnet r-leaps
