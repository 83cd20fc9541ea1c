# echo "POSTGRES_PASSWORD=$(openssl rand -hex 24)" > .env
# docker compose up --detach --wait
# docker compose exec api leafwise keys create --role admin
#
# It needs Compose 2.24 or newer.
# Any other LEAFWISE_ setting can go in .env too. docs/operations.md has the rest.
name: leafwise

x-leafwise: &leafwise
  build: .
  init: true
  restart: unless-stopped
  # A drain takes up to 30 s.
  stop_grace_period: 45s
  env_file:
    - path: .env
      required: false
  environment:
    LEAFWISE_DATABASE_URL: postgresql://leafwise@postgres:5432/leafwise
    # Apart from the URL, so that no character of it needs escaping.
    PGPASSWORD: &password ${POSTGRES_PASSWORD:?write a password of your own to .env}
    LEAFWISE_BROKER_URL: redis://redis:6379/0
    LEAFWISE_STORAGE_URL: ${LEAFWISE_STORAGE_URL:-/data/store}
    # In a volume of its own: keep it when you empty the others for a restore.
    LEAFWISE_TOMBSTONES_URL: ${LEAFWISE_TOMBSTONES_URL:-/tombstones}
    LEAFWISE_HOME: /data
    LEAFWISE_CACHE: /cache
  volumes:
    - photos:/data
    - cache:/cache
    - tombstones:/tombstones
  depends_on:
    migrate:
      condition: service_completed_successfully
    redis:
      condition: service_healthy

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: leafwise
      POSTGRES_DB: leafwise
      POSTGRES_PASSWORD: *password
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP: while the image sets the database up, it answers on its socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, leafwise]
      interval: 5s
      retries: 12

  redis:
    image: redis:7
    restart: unless-stopped
    # It holds only nudges and rate counters, so it saves nothing.
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

  migrate:
    <<: *leafwise
    command: [leafwise, migrate]
    restart: "no"
    depends_on:
      postgres:
        condition: service_healthy

  api:
    <<: *leafwise
    command: [leafwise, api, --host, 0.0.0.0, --port, "8000"]
    ports:
      # For a TLS proxy on the same machine. LISTEN=0.0.0.0:8000 opens it to the network.
      - ${LISTEN:-127.0.0.1:8000}:8000
    healthcheck:
      test:
        - CMD
        - python
        - -c
        # Never through the proxy that .env may name.
        - import urllib.request as r; r.build_opener(r.ProxyHandler({})).open("http://127.0.0.1:8000/readyz")
      interval: 10s
      timeout: 10s
      start_period: 30s

  worker:
    <<: *leafwise
    # One process a container; for more: docker compose up --detach --scale worker=4
    command: [leafwise, worker, --concurrency, "1"]
    deploy:
      replicas: 2
    healthcheck:
      test: [CMD, leafwise, worker, --check]
      interval: 30s
      timeout: 20s
      # The first start downloads the model's weights.
      start_period: 5m

volumes:
  database:
  photos:
  cache:
  tombstones:
