{{- $redis := .Values.redis.bundled }}
{{- if and (include "why-pending.bundlesRedis" .) (not $redis.existingSecret) }}
{{- $secret := printf "%s-redis" (include "why-pending.name" .) }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "why-pending.metadata" (list . "-redis") | nindent 2 }}
{{- if or $redis.password (include "why-pending.seesCluster" .) }}
{{- $kept := dig "data" "REDIS_PASSWORD" "" (lookup "v1" "Secret" .Release.Namespace $secret) | b64dec }}
data:
  REDIS_PASSWORD: {{ $redis.password | default $kept | default (randAlphaNum 32) | b64enc }}
{{- else }}
{{- /* A password made here would differ on each render, so a Job fills the Secret once, in the cluster. */}}
{{- $name := printf "%s-password" (include "why-pending.name" .) }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "why-pending.metadata" (list . "-password") | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "why-pending.metadata" (list . "-password") | nindent 2 }}
rules:
  - { apiGroups: [""], resources: [secrets], resourceNames: [{{ $secret }}], verbs: [get, patch] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "why-pending.metadata" (list . "-password") | nindent 2 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }} }
subjects:
  - { kind: ServiceAccount, name: {{ $name }}, namespace: {{ quote .Release.Namespace }} }
---
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "why-pending.metadata" (list . "-password") | nindent 2 }}
  annotations:
    argocd.argoproj.io/hook: Sync
    argocd.argoproj.io/hook-delete-policy: BeforeHookCreation
spec:
  # A Job cannot be changed, so it must be gone before the next apply.
  ttlSecondsAfterFinished: 300
  template:
    spec:
      restartPolicy: OnFailure
      serviceAccountName: {{ $name }}
      securityContext:
        {{- include "why-pending.podSecurity" (list . 1000) | nindent 8 }}
      {{- include "why-pending.placement" . | indent 6 }}
      containers:
        - name: password
          image: {{ include "why-pending.image" . }}
          imagePullPolicy: {{ .Values.image.pullPolicy | quote }}
          command: [node, --input-type=module, --eval, {{ .Files.Get "files/redis-password.mjs" | toJson }}]
          env:
            - { name: SECRET_PATH, value: /api/v1/namespaces/{{ .Release.Namespace }}/secrets/{{ $secret }} }
            - { name: TOKEN_FILE, value: /var/run/secrets/kubernetes.io/serviceaccount/token }
            - { name: NODE_EXTRA_CA_CERTS, value: /var/run/secrets/kubernetes.io/serviceaccount/ca.crt }
          securityContext:
            {{- include "why-pending.containerSecurity" . | nindent 12 }}
          resources: { requests: { cpu: 50m, memory: 64Mi }, limits: { memory: 128Mi } }
{{- end }}
{{- end }}
