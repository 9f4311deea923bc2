{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "why-pending.metadata" (list . "") | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "why-pending.selector" (list . "bot") | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{ port: http }]
      {{- with .Values.networkPolicy.from }}
      from: {{ toJson . }}
      {{- end }}
{{- if include "why-pending.bundlesRedis" . }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "why-pending.metadata" (list . "-redis") | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "why-pending.selector" (list . "redis") | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{ port: redis }]
      from:
        - podSelector:
            matchLabels:
              {{- include "why-pending.selector" (list . "bot") | nindent 14 }}
{{- end }}
{{- end }}
