FROM python:3.14-slim AS build
RUN pip install --no-cache-dir 'uv>=0.14,<0.15'
ENV UV_PROJECT_ENVIRONMENT=/opt/ridged UV_COMPILE_BYTECODE=1
WORKDIR /source
COPY pyproject.toml uv.lock ./
RUN uv sync --locked --no-dev --extra postgres --no-install-project
COPY README.md ./
COPY service service
RUN uv sync --locked --no-dev --extra postgres --no-editable

FROM python:3.14-slim
COPY --from=build /opt/ridged /opt/ridged
RUN useradd --uid 10001 --create-home --home-dir /data ridged
USER 10001
ENV PATH=/opt/ridged/bin:$PATH RIDGED_HOST=0.0.0.0 RIDGED_PORT=8000 RIDGED_HOME=/data
WORKDIR /data
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=10s \
    CMD ["python", "-c", "import http.client, os; c = http.client.HTTPConnection('127.0.0.1', os.environ['RIDGED_PORT']); c.request('GET', '/readyz'); raise SystemExit(c.getresponse().status != 200)"]
CMD ["ridged", "serve"]
