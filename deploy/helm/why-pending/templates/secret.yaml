{{- $slack := .Values.slack }}
{{- $inline := dict "SLACK_BOT_TOKEN" $slack.botToken "SLACK_APP_TOKEN" $slack.appToken "SLACK_SIGNING_SECRET" $slack.signingSecret }}
{{- if $slack.existingSecret }}
{{- if compact (values $inline) }}
{{- fail "Set slack.existingSecret or the inline Slack tokens, not both." }}
{{- end }}
{{- else if not (and $slack.botToken (or $slack.appToken $slack.signingSecret (eq .Values.role "worker"))) }}
{{- fail "Set slack.existingSecret, or slack.botToken with slack.appToken (Socket Mode) or slack.signingSecret (HTTP mode)." }}
{{- end }}
{{- if and .Values.redis.external.url .Values.redis.external.existingSecret }}
{{- fail "Set redis.external.url or redis.external.existingSecret, not both." }}
{{- end }}
{{- $_ := set $inline "REDIS_URL" .Values.redis.external.url }}
{{- if compact (values $inline) }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "why-pending.metadata" (list . "") | nindent 2 }}
data:
  {{- range $key, $value := $inline }}
  {{- if $value }}
  {{ $key }}: {{ b64enc $value }}
  {{- end }}
  {{- end }}
{{- end }}
