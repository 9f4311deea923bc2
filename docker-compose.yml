# Copy .env.example to .env, fill in the two tokens, then: docker compose up --build
name: why-pending

services:
  bot:
    build:
      context: .
      dockerfile: deploy/Dockerfile
    # Must be able to read the kubeconfig: set WHY_PENDING_UID to the output of `id -u` if that is not 1000.
    user: "${WHY_PENDING_UID:-1000}"
    environment:
      SLACK_BOT_TOKEN: ${SLACK_BOT_TOKEN:-}
      SLACK_APP_TOKEN: ${SLACK_APP_TOKEN:-}
      SLACK_SIGNING_SECRET: ${SLACK_SIGNING_SECRET:-}
      SLACK_API_URL: ${SLACK_API_URL:-}
      WHY_PENDING_SIGNING_KEY: ${WHY_PENDING_SIGNING_KEY:-}
      WHY_PENDING_HEARTBEAT_URL: ${WHY_PENDING_HEARTBEAT_URL:-}
      LOG_LEVEL: ${LOG_LEVEL:-info}
      REDIS_URL: redis://redis:6379
      KUBECONFIG: /etc/why-pending/kubeconfig
      WHY_PENDING_CONFIG: /etc/why-pending/config.yaml
    volumes:
      - type: bind
        source: ${KUBECONFIG:-~/.kube/config}
        target: /etc/why-pending/kubeconfig
        read_only: true
        bind: { create_host_path: false }
      - type: bind
        source: ${WHY_PENDING_CONFIG:-./deploy/config.example.yaml}
        target: /etc/why-pending/config.yaml
        read_only: true
        bind: { create_host_path: false }
    ports:
      - "127.0.0.1:${PORT:-3000}:3000"
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 30s
    restart: unless-stopped
    depends_on:
      redis:
        condition: service_healthy
    healthcheck:
      test: [CMD, node, -e, "fetch('http://127.0.0.1:3000/readyz').then((answer) => process.exit(answer.ok ? 0 : 1))"]
      interval: 15s
      timeout: 5s
      start_period: 60s

  # Not published: only the bot can reach it.
  redis:
    image: redis:8-alpine
    command: [redis-server, --appendonly, "yes", --maxmemory-policy, noeviction]
    volumes:
      - redis:/data
    restart: unless-stopped
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 5s
      timeout: 3s
      retries: 12

volumes:
  redis:
