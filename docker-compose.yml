# Start:    POSTGRES_PASSWORD=... docker compose up --detach
# Sign in:  docker compose exec web backtrail user NAME --role admin

x-backtrail: &backtrail
  build: .
  restart: unless-stopped
  environment:
    DATABASE_URL: postgresql://backtrail@postgres/backtrail
    PGPASSWORD: &password ${POSTGRES_PASSWORD:?choose a password for the database}
    REDIS_URL: redis://redis:6379/0
    BACKTRAIL_URL: ${BACKTRAIL_URL:-}
  volumes:
    - home:/data
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_healthy

services:
  web:
    <<: *backtrail
    command: ["backtrail", "serve", "--host", "0.0.0.0", "--port", "8000"]
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      test: ["CMD", "python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s

  worker:
    <<: *backtrail
    command: ["backtrail", "worker"]

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: backtrail
      POSTGRES_PASSWORD: *password
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "backtrail"]
      interval: 2s
      retries: 30

  # The database holds all accepted work, so Redis needs no volume.
  redis:
    image: redis:7
    restart: unless-stopped
    command: ["redis-server", "--save", ""]
    healthcheck:
      test: ["CMD", "redis-cli", "ping"]
      interval: 2s
      retries: 30

volumes:
  home:
  postgres:
