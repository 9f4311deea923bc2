{{- $name := include "why-pending.name" . }}
{{- $external := .Values.redis.external }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "why-pending.metadata" (list . "") | nindent 2 }}
spec:
  replicas: {{ int .Values.replicas }}
  strategy:
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
  selector:
    matchLabels:
      {{- include "why-pending.selector" (list . "bot") | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "why-pending.selector" (list . "bot") | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations:
        {{- $settings := list .Values.config .Values.slack $external .Values.redis.bundled.password | toJson | sha256sum }}
        {{- merge (dict "checksum/settings" $settings) .Values.podAnnotations | toYaml | nindent 8 }}
    spec:
      serviceAccountName: {{ $name }}
      automountServiceAccountToken: {{ ne .Values.role "gateway" }}
      enableServiceLinks: false
      terminationGracePeriodSeconds: 45
      securityContext:
        {{- include "why-pending.podSecurity" (list . 1000) | nindent 8 }}
      {{- include "why-pending.placement" . | indent 6 }}
      {{- with .Values.affinity }}
      affinity: {{ toJson . }}
      {{- end }}
      # Never a hard rule: the bot has to start while a zone is down.
      topologySpreadConstraints:
        {{- range list "topology.kubernetes.io/zone" "kubernetes.io/hostname" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "why-pending.selector" (list $ "bot") | nindent 14 }}
        {{- end }}
      containers:
        - name: bot
          image: {{ include "why-pending.image" . }}
          imagePullPolicy: {{ .Values.image.pullPolicy | quote }}
          securityContext:
            {{- include "why-pending.containerSecurity" . | nindent 12 }}
          resources: {{ toJson .Values.resources }}
          ports:
            - { name: http, containerPort: 3000 }
          env:
            - { name: PORT, value: "3000" }
            - { name: WHY_PENDING_CONFIG, value: /etc/why-pending/config.yaml }
            {{- range list "SLACK_BOT_TOKEN" "SLACK_APP_TOKEN" "SLACK_SIGNING_SECRET" "WHY_PENDING_SIGNING_KEY" "WHY_PENDING_HEARTBEAT_URL" }}
            - name: {{ . }}
              valueFrom:
                secretKeyRef:
                  name: {{ $.Values.slack.existingSecret | default $name | quote }}
                  key: {{ . }}
                  optional: {{ ne . "SLACK_BOT_TOKEN" }}
            {{- end }}
            - { name: WHY_PENDING_ROLE, value: {{ quote .Values.role }} }
            {{- with .Values.clusterName }}
            - { name: WHY_PENDING_CLUSTERS, value: {{ quote . }} }
            {{- end }}
            {{- with .Values.slack.apiUrl }}
            - { name: SLACK_API_URL, value: {{ quote . }} }
            {{- end }}
            {{- if include "why-pending.bundlesRedis" . }}
            {{- include "why-pending.redisPasswordEnv" . | nindent 12 }}
            - { name: REDIS_URL, value: "redis://:$(REDIS_PASSWORD)@{{ $name }}-redis:6379" }
            {{- else }}
            - name: REDIS_URL
              valueFrom:
                secretKeyRef: { name: {{ $external.existingSecret | default $name | quote }}, key: REDIS_URL }
            {{- end }}
            {{- if $external.caSecret }}
            - { name: NODE_EXTRA_CA_CERTS, value: /etc/redis-ca/ca.crt }
            {{- end }}
            {{- range .Values.extraEnv }}
            - {{ toJson . }}
            {{- end }}
          {{- if and .Values.git.existingSecret (ne .Values.role "gateway") }}
          envFrom:
            - secretRef: { name: {{ quote .Values.git.existingSecret }} }
          {{- end }}
          # The Service goes on sending Slack's requests for a moment after the pod is told to stop.
          lifecycle:
            preStop:
              exec: { command: [sleep, "5"] }
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
          volumeMounts:
            - { name: config, mountPath: /etc/why-pending, readOnly: true }
            - { name: tmp, mountPath: /tmp }
            {{- if $external.caSecret }}
            - { name: redis-ca, mountPath: /etc/redis-ca, readOnly: true }
            {{- end }}
            {{- range .Values.extraVolumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - { name: config, configMap: { name: {{ $name }} } }
        # A pull request clones its repository here.
        - { name: tmp, emptyDir: { sizeLimit: {{ if .Values.config.gitops }}4Gi{{ else }}64Mi{{ end }} } }
        {{- with $external.caSecret }}
        - name: redis-ca
          secret: { secretName: {{ quote . }}, items: [{ key: ca.crt, path: ca.crt }] }
        {{- end }}
        {{- range .Values.extraVolumes }}
        - {{ toJson . }}
        {{- end }}
