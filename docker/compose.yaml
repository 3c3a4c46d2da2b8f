# nginx in front of two replicas that share PostgreSQL. docs/operations.md shows how to make the
# .env file and the certificate that it needs.
x-replica: &replica
  image: kerneltd
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  cpus: ${REPLICA_CPUS:-2}
  mem_limit: ${REPLICA_MEMORY:-4g}
  environment:
    KTD_STORE: postgresql://kerneltd@postgres/kerneltd
    PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in docker/.env}
    KTD_FULL_TOKENS: ${KTD_FULL_TOKENS:?set KTD_FULL_TOKENS in docker/.env}
    KTD_READ_TOKENS: ${KTD_READ_TOKENS:-}
  depends_on:
    postgres: {condition: service_healthy}

services:
  proxy:
    image: nginx:stable
    restart: unless-stopped
    command: [nginx, -p, /tmp, -e, stderr, -c, /etc/kerneltd/nginx.conf, -g, "daemon off;"]
    ports: ["50051:50051", "8443:8443"]
    volumes:
      - ./nginx.conf:/etc/kerneltd/nginx.conf:ro
      - ./compose/replicas.conf:/etc/kerneltd/replicas.conf:ro
      - ./tls:/etc/kerneltd/tls:ro
    depends_on:
      replica-1: {condition: service_healthy}
      replica-2: {condition: service_healthy}

  replica-1: *replica
  replica-2: *replica

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: kerneltd
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in docker/.env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, which stays closed while a new database is being set up.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=kerneltd]
      interval: 2s
      retries: 30

volumes:
  database:
