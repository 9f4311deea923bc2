{{- $name := include "why-pending.name" . }}
{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "why-pending.metadata" (list . "") | nindent 2 }}
    {{- with .Values.serviceMonitor.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  selector:
    matchLabels:
      {{- include "why-pending.selector" (list . "bot") | nindent 6 }}
  endpoints:
    - { port: http, path: /metrics, interval: {{ quote .Values.serviceMonitor.interval }} }
{{- end }}
{{- if .Values.prometheusRule.enabled }}
{{- $series := printf "{namespace=%q, service=%q}" .Release.Namespace $name }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "why-pending.metadata" (list . "") | nindent 2 }}
    {{- with .Values.prometheusRule.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  groups:
    - name: why-pending
      rules:
        - alert: WhyPendingDown
          expr: absent(up{{ $series }} == 1)
          for: 5m
          labels: { severity: warning }
          annotations:
            summary: No replica of why-pending is up, so stuck pods are not reported.
        - alert: WhyPendingBlind
          expr: min by (cluster) (why_pending_cache_stale{{ $series }}) == 1
          for: 5m
          labels: { severity: warning }
          annotations:
            summary: {{ "No replica of why-pending can read the cluster {{ $labels.cluster }}." | quote }}
        - alert: WhyPendingUnhealthy
          expr: max(why_pending_healthy{{ $series }}) == 0
          for: 5m
          labels: { severity: warning }
          annotations:
            summary: No replica of why-pending could send an alert. Its /readyz says why.
{{- end }}
