{{- define "why-pending.name" -}}
{{- ternary .Release.Name (printf "%s-why-pending" .Release.Name) (contains "why-pending" .Release.Name) | trunc 45 | trimSuffix "-" -}}
{{- end }}

{{/* For cluster-scoped objects, which releases of one name in two namespaces must not share. */}}
{{- define "why-pending.globalName" -}}
{{- include "why-pending.name" . }}.{{ .Release.Namespace -}}
{{- end }}

{{- define "why-pending.labels" -}}
app.kubernetes.io/name: why-pending
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* Takes the root context and a component: bot or redis. */}}
{{- define "why-pending.selector" -}}
app.kubernetes.io/name: why-pending
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{/* Takes the root context and a suffix for the name. */}}
{{- define "why-pending.metadata" -}}
name: {{ include "why-pending.name" (first .) }}{{ last . }}
namespace: {{ (first .).Release.Namespace | quote }}
labels:
  {{- include "why-pending.labels" (first .) | nindent 2 }}
{{- end }}

{{- define "why-pending.globalMetadata" -}}
name: {{ include "why-pending.globalName" (first .) }}{{ last . }}
labels:
  {{- include "why-pending.labels" (first .) | nindent 2 }}
{{- end }}

{{- define "why-pending.image" -}}
{{- printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote -}}
{{- end }}

{{/* Empty where the chart is only rendered, as by Argo CD or `helm template`. */}}
{{- define "why-pending.seesCluster" -}}
{{- if lookup "v1" "Namespace" "" "kube-system" }}true{{ end -}}
{{- end }}

{{- define "why-pending.bundlesRedis" -}}
{{- if not (or .Values.redis.external.url .Values.redis.external.existingSecret) }}true{{ end -}}
{{- end }}

{{- define "why-pending.redisPasswordEnv" -}}
- name: REDIS_PASSWORD
  valueFrom:
    secretKeyRef:
      name: {{ .Values.redis.bundled.existingSecret | default (printf "%s-redis" (include "why-pending.name" .)) | quote }}
      key: REDIS_PASSWORD
{{- end }}

{{- define "why-pending.containerSecurity" -}}
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities: { drop: [ALL] }
{{- end }}

{{/* Takes the root context and a user id. OpenShift refuses ids from outside the project's range, and assigns its own. */}}
{{- define "why-pending.podSecurity" -}}
{{- $ids := (first .).Values.userIds -}}
runAsNonRoot: true
{{- if or (eq $ids "fixed") (and (ne $ids "assigned") (not ((first .).Capabilities.APIVersions.Has "security.openshift.io/v1"))) }}
runAsUser: {{ last . }}
runAsGroup: {{ last . }}
fsGroup: {{ last . }}
{{- end }}
seccompProfile: { type: RuntimeDefault }
{{- end }}

{{- define "why-pending.placement" -}}
{{- range $key := list "priorityClassName" "imagePullSecrets" "nodeSelector" "tolerations" }}
{{- with get $.Values $key }}
{{ $key }}: {{ toJson . }}
{{- end }}
{{- end }}
{{- end }}

{{/*
The operators who may act in this cluster, as a JSON array. The names are checked here as well as by the schema, which
can be skipped: a group outside our prefix, or none at all, would let the bot impersonate system:masters.
*/}}
{{- define "why-pending.operators" -}}
{{- $remediation := (.Values.config).remediation | default dict }}
{{- $operators := list }}
{{- if and (ne (toString $remediation.enabled) "false") (ne .Values.role "gateway") }}
{{- range $remediation.operators }}
{{- if not (and (kindIs "slice" .kubernetesGroups) .kubernetesGroups) }}
{{- fail "Each of config.remediation.operators needs a list of kubernetesGroups." }}
{{- end }}
{{- range .kubernetesGroups }}
{{- if not (regexMatch "^why-pending:[A-Za-z0-9:._-]+$" (toString .)) }}
{{- fail (printf "The group %s in config.remediation.operators must be why-pending: followed by letters, digits or :._-" (toJson .)) }}
{{- end }}
{{- end }}
{{- if and .clusters (not $.Values.clusterName) }}
{{- fail "An operator is limited to some clusters, so set clusterName to say which one this is." }}
{{- end }}
{{- if or (not .clusters) (has $.Values.clusterName .clusters) }}
{{- $operators = append $operators . }}
{{- end }}
{{- end }}
{{- end }}
{{- toJson $operators }}
{{- end }}

{{/* From each group that the chart binds to its namespaces, as JSON. They may be patterns, and * is the whole cluster. */}}
{{- define "why-pending.groupNamespaces" -}}
{{- $groups := dict }}
{{- range $operator := ternary (include "why-pending.operators" . | fromJsonArray) list .Values.operatorRole.bind }}
{{- range .kubernetesGroups }}
{{- $namespaces := get $.Values.operatorRole.namespaces . | default $operator.namespaces | default (list "*") }}
{{- $_ := set $groups . (concat (get $groups . | default list) $namespaces | uniq) }}
{{- end }}
{{- end }}
{{- toJson $groups }}
{{- end }}
