{{- if include "why-pending.bundlesRedis" . }}
{{- $name := printf "%s-redis" (include "why-pending.name" .) }}
{{- $redis := .Values.redis.bundled }}
apiVersion: v1
kind: Service
metadata:
  {{- include "why-pending.metadata" (list . "-redis") | nindent 2 }}
spec:
  selector:
    {{- include "why-pending.selector" (list . "redis") | nindent 4 }}
  ports:
    - { name: redis, port: 6379, targetPort: redis }
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "why-pending.metadata" (list . "-redis") | nindent 2 }}
spec:
  serviceName: {{ $name }}
  replicas: 1
  selector:
    matchLabels:
      {{- include "why-pending.selector" (list . "redis") | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "why-pending.selector" (list . "redis") | nindent 8 }}
      annotations:
        checksum/password: {{ sha256sum $redis.password }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        {{- include "why-pending.podSecurity" (list . 999) | nindent 8 }}
      {{- include "why-pending.placement" . | indent 6 }}
      containers:
        - name: redis
          image: {{ quote $redis.image }}
          command: [redis-server]
          args: [--requirepass, $(REDIS_PASSWORD), --maxmemory-policy, noeviction, --appendonly, "yes", --dir, /data]
          env:
            {{- include "why-pending.redisPasswordEnv" . | nindent 12 }}
            - { name: REDISCLI_AUTH, value: $(REDIS_PASSWORD) }
          securityContext:
            {{- include "why-pending.containerSecurity" . | nindent 12 }}
          resources: {{ toJson $redis.resources }}
          ports:
            - { name: redis, containerPort: 6379 }
          livenessProbe:
            tcpSocket: { port: redis }
            failureThreshold: 6
          readinessProbe:
            exec: { command: [sh, -c, "redis-cli ping | grep -q PONG"] }
            periodSeconds: 5
            timeoutSeconds: 3
          volumeMounts:
            - { name: data, mountPath: /data }
  {{- if not $redis.persistence.enabled }}
      volumes:
        - { name: data, emptyDir: {} }
  {{- else }}
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        {{- with $redis.persistence.storageClassName }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: { storage: {{ quote $redis.persistence.size }} }
  {{- end }}
{{- end }}
