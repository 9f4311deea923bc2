apiVersion: v1
kind: Service
metadata:
  {{- include "why-pending.metadata" (list . "") | nindent 2 }}
    app.kubernetes.io/component: bot
spec:
  selector:
    {{- include "why-pending.selector" (list . "bot") | nindent 4 }}
  ports:
    - { name: http, port: {{ int .Values.service.port }}, targetPort: http }
