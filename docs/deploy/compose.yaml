# Not run by this project's checks. Start it with:
#   POSTGRES_PASSWORD=... docker compose -f docs/deploy/compose.yaml up
services:
  paperclip:
    build:
      context: ../..
      dockerfile: docs/deploy/Dockerfile
    environment:
      DATABASE_URL: postgres://paperclip:${POSTGRES_PASSWORD:?}@database/paperclip
    ports: ["127.0.0.1:3100:3100"]
    volumes: ["data:/data"]
    depends_on:
      database: {condition: service_healthy}
    stop_grace_period: 2m
    restart: unless-stopped
  database:
    image: postgres:17
    environment:
      POSTGRES_USER: paperclip
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
      POSTGRES_INITDB_ARGS: --auth-host=scram-sha-256
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: ["CMD", "pg_isready", "-U", "paperclip"]
      interval: 5s
    restart: unless-stopped
volumes:
  data:
  database:
