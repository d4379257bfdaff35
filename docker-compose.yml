services:
  ridged:
    build: .
    ports:
      - "127.0.0.1:8000:8000"
    environment:
      # The container listens on all of its own addresses, but is published on loopback alone.
      RIDGED_ALLOW_UNAUTHENTICATED: "true"
      # The name by which other services in this file reach it.
      RIDGED_ALLOWED_HOSTS: ridged
    volumes:
      - data:/data
    restart: unless-stopped

volumes:
  data:
