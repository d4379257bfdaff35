services:
  ridged:
    build: .
    ports:
      - "127.0.0.1:8000:8000"
    environment:
      # owner:key,owner:key, from the shell or from .env. Set it before publishing elsewhere.
      RIDGED_API_KEYS: ${RIDGED_API_KEYS:-}
      # The container listens on all of its own addresses, but is published on loopback alone.
      RIDGED_ALLOW_UNAUTHENTICATED: "true"
      # The name by which other services in this file reach it.
      RIDGED_ALLOWED_HOSTS: ridged
    volumes:
      - data:/data
    init: true
    read_only: true
    tmpfs:
      - /tmp
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true
    stop_grace_period: 30s  # longer than RIDGED_DRAIN_SECONDS
    logging:
      driver: local  # rotates
    restart: unless-stopped

volumes:
  data:
