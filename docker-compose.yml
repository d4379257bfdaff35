# One server:    docker compose up --build
# Two replicas:  docker compose up --build replica-1 replica-2    (see docs/replicas.md)

x-service: &service
  security_opt:
    - no-new-privileges:true
  logging:
    driver: local  # rotates
  restart: unless-stopped

x-server: &server
  <<: *service
  build: .
  init: true
  read_only: true
  tmpfs:
    - /tmp
  cap_drop:
    - ALL
  stop_grace_period: 30s  # longer than RIDGED_DRAIN_SECONDS

x-access: &access
  # owner:key,owner:key, from the shell or from .env. Set it before publishing elsewhere.
  RIDGED_API_KEYS: ${RIDGED_API_KEYS:-}
  # The container listens on all of its own addresses, but is published on loopback alone.
  RIDGED_ALLOW_UNAUTHENTICATED: "true"
  # The names by which other services in this file reach it.
  RIDGED_ALLOWED_HOSTS: ridged replica-1 replica-2

# The two secrets have no defaults. Compose would demand a required variable of every profile, so
# it is PostgreSQL and SeaweedFS that refuse to start without theirs.
x-bucket-key: &bucket-key
  AWS_ACCESS_KEY_ID: ridged
  AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:-}

x-replica: &replica
  <<: *server
  profiles: [replicas]
  environment:
    <<: [*access, *bucket-key]
    RIDGED_DATABASE_URL: postgresql://ridged@postgres/ridged
    PGPASSWORD: ${POSTGRES_PASSWORD:-}
    RIDGED_BLOB_URL: s3://ridged/datasets
    AWS_ENDPOINT_URL: http://seaweedfs:8333
    AWS_ALLOW_HTTP: "true"
  networks: [default, store]
  depends_on:
    postgres:
      condition: service_healthy
    seaweedfs:
      condition: service_healthy

services:
  ridged:
    <<: *server
    environment: *access
    ports:
      - "127.0.0.1:8000:8000"
    volumes:
      - data:/data

  replica-1:
    <<: *replica
    ports:
      - "127.0.0.1:8001:8000"
    volumes:
      - replica-1:/data

  replica-2:
    <<: *replica
    ports:
      - "127.0.0.1:8002:8000"
    volumes:
      - replica-2:/data

  postgres:
    <<: *service
    profiles: [replicas]
    image: postgres:18
    environment:
      POSTGRES_USER: ridged
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}
    networks: [store]
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=ridged]
      interval: 5s
      start_period: 60s

  seaweedfs:
    <<: *service
    profiles: [replicas]
    image: chrislusf/seaweedfs:4.18
    environment: *bucket-key
    # Without a key it would let anyone in. Its other servers ask for none, and stay on loopback.
    entrypoint:
      - sh
      - -c
      - >-
        : "$${AWS_SECRET_ACCESS_KEY:?set S3_SECRET_KEY}";
        exec weed server -dir=/data -ip=127.0.0.1 -master.telemetry=false
        -master.volumeSizeLimitMB=1024 -volume.max=0
        -s3 -s3.ip.bind=0.0.0.0 -s3.port.iceberg=0
    networks: [store]
    volumes:
      - seaweedfs:/data
    stop_grace_period: 30s
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]
      interval: 5s
      start_period: 60s

networks:
  store:
    internal: true

volumes:
  data:
  replica-1:
  replica-2:
  postgres:
  seaweedfs:
