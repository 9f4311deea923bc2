apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "why-pending.metadata" (list . "") | nindent 2 }}
data:
  config.yaml: |
    {{- toYaml (.Values.config | default dict) | nindent 4 }}
