# From the repository's root: docker build -f deploy/Dockerfile -t why-pending .
FROM node:24-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY tsconfig.json ./
COPY scripts scripts
COPY src src
COPY commands commands
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM node:24-slim
# For pull requests.
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates git && rm -rf /var/lib/apt/lists/*
COPY --from=alpine/helm:4.2.0 /usr/bin/helm /usr/local/bin/helm
COPY --from=registry.k8s.io/kustomize/kustomize:v5.8.1 /app/kustomize /usr/local/bin/kustomize
WORKDIR /app
COPY --from=build /app/package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
# Without REDIS_URL, records go here.
RUN install -d -o 1000 -g 1000 /data
ENV NODE_ENV=production WHY_PENDING_DATA_DIR=/data
# A number, so that Kubernetes can verify runAsNonRoot.
USER 1000:1000
EXPOSE 3000
ENTRYPOINT ["node", "/app/dist/commands/cli/main.js"]
CMD ["serve"]
