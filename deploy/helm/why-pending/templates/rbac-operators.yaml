{{- $operators := include "why-pending.operators" . | fromJsonArray }}
{{- if $operators }}
{{- $role := printf "%s-operator" (include "why-pending.globalName" .) }}
{{- $platform := .Values.config.remediation.platform | default list }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "why-pending.globalMetadata" (list . "-operator") | nindent 2 }}
rules:
  - { apiGroups: [apps], resources: [deployments, replicasets, statefulsets, daemonsets], verbs: [patch] }
  - { apiGroups: [batch], resources: [cronjobs], verbs: [patch] }
  - { apiGroups: [""], resources: [pods], verbs: [patch, delete] }
  - { apiGroups: [""], resources: [pods/resize], verbs: [patch] }
  - { apiGroups: [""], resources: [persistentvolumeclaims], verbs: [patch, create, delete] }
  - { apiGroups: [""], resources: [events], verbs: [create] }
  {{- if has "nodes" $platform }}
  - { apiGroups: [""], resources: [nodes], verbs: [patch] }
  {{- end }}
  {{- if has "volumes" $platform }}
  - { apiGroups: [""], resources: [persistentvolumes], verbs: [patch] }
  {{- end }}
  {{- if has "quotas" $platform }}
  - { apiGroups: [""], resources: [resourcequotas], verbs: [patch] }
  {{- end }}
  {{- if has "classes" $platform }}
  - { apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: [patch, create] }
  {{- end }}
  {{- if has "nodePools" $platform }}
  - { apiGroups: [karpenter.sh], resources: [nodepools], verbs: [patch] }
  {{- end }}
  {{- range .Values.config.remediation.customResources }}
  {{- $name := splitn "." 2 . }}
  - { apiGroups: [{{ quote $name._1 }}], resources: [{{ quote $name._0 }}], verbs: [patch] }
  {{- end }}

{{- /* From each namespace to its groups; * stands for the whole cluster. */}}
{{- $subjects := dict }}
{{- range $group, $namespaces := include "why-pending.groupNamespaces" . | fromJson }}
{{- range $namespaces }}
{{- /* RBAC knows no patterns, so such a group is bound cluster-wide and the admission policy narrows it. */}}
{{- if and (contains "*" .) (ne . "*") (not $.Values.admissionPolicy.enabled) }}
{{- fail (printf "Only the admission policy can hold %s to the namespaces %q. Enable it, or list them under operatorRole.namespaces." $group .) }}
{{- end }}
{{- $place := ternary "*" . (contains "*" .) }}
{{- $subject := dict "apiGroup" "rbac.authorization.k8s.io" "kind" "Group" "name" $group }}
{{- $_ := set $subjects $place (append (get $subjects $place | default list) $subject | uniq) }}
{{- end }}
{{- end }}
{{- range $namespace, $groups := $subjects }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ ternary "ClusterRoleBinding" "RoleBinding" (eq $namespace "*") }}
metadata:
  {{- include "why-pending.globalMetadata" (list $ "-operator") | nindent 2 }}
  {{- if ne $namespace "*" }}
  namespace: {{ quote $namespace }}
  {{- end }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $role }} }
subjects: {{ toJson $groups }}
{{- end }}
{{- end }}
