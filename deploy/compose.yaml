# A dashboard, its workers and Valkey, for a proxy on the same host such as nginx.conf.
# Put the CENTERWISE_* settings, and QUEUE_PASSWORD (letters and digits), in deploy/.env. Then:
#   docker compose -f deploy/compose.yaml up --scale worker=2
name: centerwise

x-centerwise: &centerwise
  build: ..
  restart: unless-stopped
  init: true
  cap_drop: [ALL]
  env_file: .env
  volumes: ["studies:/data"]
  depends_on: [queue]

x-queue-url: &queue-url
  CENTERWISE_QUEUE_URL: redis://:${QUEUE_PASSWORD:?set QUEUE_PASSWORD in deploy/.env}@queue:6379/0

services:
  web:
    <<: *centerwise
    ports: ["127.0.0.1:8050:8050"]
    environment:
      <<: *queue-url
      CENTERWISE_SHORT_WORKERS: "0"
      CENTERWISE_LONG_WORKERS: "0"

  worker:
    <<: *centerwise
    command: ["worker"]
    environment: *queue-url
    healthcheck:
      disable: true

  queue:
    image: valkey/valkey:8
    restart: unless-stopped
    # Nothing in the queue needs to last, so nothing of it is written to disk.
    command: ["valkey-server", "--save", "", "--requirepass", "${QUEUE_PASSWORD}"]

volumes:
  studies:
