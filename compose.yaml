# This file has not been run. docs/deployment.md says how to start it, and what has been run.
name: quoth

services:
  quoth:
    build: .
    init: true
    restart: unless-stopped
    depends_on:
      postgres:
        condition: service_healthy
      qdrant:
        condition: service_healthy
    environment:
      QUOTH_CATALOG__URL: postgresql://quoth@postgres/quoth
      PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
      QUOTH_CATALOG__UPLOADS: /uploads
      QUOTH_QDRANT__URL: http://qdrant:6333
      QUOTH_QDRANT__API_KEY: ${QDRANT_API_KEY:?set it in .env}
      # Optional. An LLM on this host is at http://host.docker.internal:PORT/v1.
      QUOTH_LLM__MODEL: ${QUOTH_LLM__MODEL:-}
      QUOTH_LLM__BASE_URL: ${QUOTH_LLM__BASE_URL:-}
      QUOTH_LLM__API_KEY: ${QUOTH_LLM__API_KEY:-}
    extra_hosts:
      - host.docker.internal:host-gateway
    ports:
      - 127.0.0.1:8501:8501 # for a TLS proxy on this host
    volumes:
      - home:/data
      - cache:/cache
      - uploads:/uploads
      - ${DOCUMENTS:-./examples}:/documents:ro
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8501/api/health')"]
      start_period: 10m # the first start fetches and exports the models

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: quoth
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, quoth]
      interval: 5s
      retries: 12

  qdrant:
    image: qdrant/qdrant:v1.20.1
    restart: unless-stopped
    environment:
      QDRANT__SERVICE__API_KEY: ${QDRANT_API_KEY:?set it in .env}
      QDRANT__TELEMETRY_DISABLED: "true"
    volumes:
      - qdrant:/qdrant/storage
    healthcheck:
      test: [CMD, bash, -c, "exec 3<>/dev/tcp/127.0.0.1/6333"] # the image has no curl
      interval: 5s
      retries: 60

volumes:
  home:
  cache:
  uploads:
  postgres:
  qdrant:
