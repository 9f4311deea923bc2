apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "why-pending.metadata" (list . "") | nindent 2 }}
  {{- with .Values.serviceAccount.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "why-pending.globalMetadata" (list . "-read") | nindent 2 }}
rules:
  {{- .Files.Get "files/read-rules.yaml" | trim | nindent 2 }}
  {{- range ((.Values.config).remediation).customResources }}
  {{- $name := splitn "." 2 . }}
  - { apiGroups: [{{ quote $name._1 }}], resources: [{{ quote $name._0 }}], verbs: [get, list] }
  {{- end }}
  {{- with .Values.extraReadRules }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
  {{- if ((.Values.config).diagnosis).logLines }}
  - { apiGroups: [""], resources: [pods/log], verbs: [get] }
  {{- end }}
---
{{ include "why-pending.bindToBot" (list . "-read") }}

{{- $groups := list }}
{{- $people := list }}
{{- $anyPerson := false }}
{{- range include "why-pending.operators" . | fromJsonArray }}
{{- $groups = concat $groups .kubernetesGroups }}
{{- $people = concat $people (.slackUsers | default list) }}
{{- $anyPerson = or $anyPerson .slackGroups }}
{{- end }}
{{- if $groups }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "why-pending.globalMetadata" (list . "-impersonate") | nindent 2 }}
rules:
  - { apiGroups: [""], resources: [users], verbs: [impersonate], resourceNames: ["why-pending:operator"] }
  - { apiGroups: [""], resources: [groups], verbs: [impersonate], resourceNames: {{ uniq $groups | toJson }} }
  {{- /* The extra grants nothing: it puts the person in the audit log. A user group's members are not known here. */}}
  {{- if or $anyPerson $people }}
  - apiGroups: [authentication.k8s.io]
    resources: [userextras/slack-user]
    verbs: [impersonate]
    {{- if not $anyPerson }}
    resourceNames: {{ uniq $people | toJson }}
    {{- end }}
  {{- end }}
---
{{ include "why-pending.bindToBot" (list . "-impersonate") }}
{{- end }}

{{- define "why-pending.bindToBot" -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- include "why-pending.globalMetadata" . | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ include "why-pending.globalName" (first .) }}{{ last . }}
subjects:
  - kind: ServiceAccount
    name: {{ include "why-pending.name" (first .) }}
    namespace: {{ (first .).Release.Namespace | quote }}
{{- end }}
