# Password: echo "POSTGRES_PASSWORD=$(openssl rand -hex 24)" >> .env
# Start:    docker compose up --detach --build --scale worker=2
# Sign in:  docker compose exec web backtrail user NAME --role admin
#
# Other settings go in .env too. docs/operations/running.md lists them.

x-backtrail: &backtrail
  build: .
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  environment:
    DATABASE_URL: postgresql://backtrail@postgres:5432/backtrail
    PGPASSWORD: &password ${POSTGRES_PASSWORD:?choose a password for the database}
    REDIS_URL: redis://redis:6379/0
    # Passed on if they are set.
    BACKTRAIL_URL:
    BACKTRAIL_SECRET_KEY:
    BACKTRAIL_LOG_FORMAT:
    BACKTRAIL_LOG_LEVEL:
    BACKTRAIL_OIDC_ISSUER:
    BACKTRAIL_OIDC_CLIENT_ID:
    BACKTRAIL_OIDC_CLIENT_SECRET:
    BACKTRAIL_OIDC_ROLES:
  volumes:
    - home:/data
  # Docker's default keeps every line, until the disk is full.
  logging: &logging
    driver: local

services:
  migrate:
    <<: *backtrail
    command: ["backtrail", "migrate", "--no-input"]
    depends_on:
      postgres:
        condition: service_healthy

  # It does not wait for Redis, which pausing and the gate do without.
  web:
    <<: *backtrail
    restart: unless-stopped
    command: ["backtrail", "serve", "--host", "0.0.0.0", "--port", "8000"]
    ports:
      - 127.0.0.1:8000:8000
    depends_on:
      migrate:
        condition: service_completed_successfully
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - |
          import http.client, sys
          web = http.client.HTTPConnection("127.0.0.1:8000")
          web.request("GET", "/healthz")
          sys.exit(web.getresponse().status != 200)
      interval: 10s
      timeout: 8s
      start_period: 30s

  # Each worker is also the periodic scheduler: whichever sees that a task is due starts it, once.
  # So there is no single scheduler to die.
  worker:
    <<: *backtrail
    restart: unless-stopped
    command: ["backtrail", "worker", "--heartbeat-file", "/tmp/heartbeat"]
    # Time to hand back what it holds, for another worker to take up at once.
    stop_grace_period: 20s
    depends_on:
      migrate:
        condition: service_completed_successfully
      redis:
        condition: service_healthy
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import os, sys, time; sys.exit(time.time() - os.path.getmtime("/tmp/heartbeat") > 30)
      interval: 10s
      timeout: 5s
      start_period: 30s

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: backtrail
      POSTGRES_PASSWORD: *password
    volumes:
      - postgres:/var/lib/postgresql/data
    shm_size: 256mb
    stop_grace_period: 60s
    logging: *logging
    healthcheck:
      # Over TCP, since the server that sets up a new volume listens on its socket alone.
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--port", "5432", "--username", "backtrail"]
      interval: 5s
      start_period: 120s

  # The database holds all accepted work, so Redis needs no volume.
  redis:
    image: redis:7
    restart: unless-stopped
    command: ["redis-server", "--bind", "0.0.0.0", "--port", "6379", "--save", ""]
    logging: *logging
    healthcheck:
      test: ["CMD", "redis-cli", "-e", "-h", "127.0.0.1", "-p", "6379", "ping"]
      interval: 5s

volumes:
  home:
  postgres:
