{{- if and (include "why-pending.operators" . | fromJsonArray) .Values.admissionPolicy.enabled }}
{{- if semverCompare "<1.30.0-0" .Capabilities.KubeVersion.Version }}
{{- fail "The admission policy needs Kubernetes 1.30. Set admissionPolicy.enabled=false to go without; operators can then change any field of a workload." }}
{{- end }}
{{- $name := printf "%s-operator" (include "why-pending.globalName" .) }}
{{- $platform := .Values.config.remediation.platform | default list }}
{{- $mesh := ternary (list "sidecar.istio.io/inject" "istio.io/dataplane-mode" "linkerd.io/inject") list (has "meshOptOut" $platform) }}
{{- $custom := list }}
{{- range .Values.config.remediation.customResources }}{{ $custom = append $custom (print "UPDATE " .) }}{{ end }}
{{- $meta := list "variables.new.metadata" "variables.old.metadata" }}
{{- $template := list "variables.template" "variables.template0" }}
{{- $pod := list "variables.template.spec" "variables.template0.spec" }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  {{- include "why-pending.globalMetadata" (list . "-operator") | nindent 2 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - { apiGroups: ["*"], apiVersions: ["*"], operations: ["*"], resources: ["*/*"] }
  matchConditions:
    - name: by-the-operator
      expression: request.userInfo.username == 'why-pending:operator'
  variables:
    - { name: new, expression: dyn(object) }
    - { name: old, expression: dyn(oldObject) }
    - { name: positions, expression: {{ until 256 | toJson | quote }} }
    - name: action
      expression: >-
        request.operation + ' ' + request.resource.resource
        + (request.resource.group == '' ? '' : '.' + request.resource.group)
        + (has(request.subResource) && request.subResource != '' ? '/' + request.subResource : '')
    - name: changesTemplate
      expression: >-
        variables.action in ['UPDATE deployments.apps', 'UPDATE replicasets.apps', 'UPDATE statefulsets.apps',
        'UPDATE daemonsets.apps', 'UPDATE cronjobs.batch']
    {{- range $suffix, $side := dict "" "variables.new" "0" "variables.old" }}
    - name: template{{ $suffix }}
      expression: "has({{ $side }}.spec.jobTemplate) ? {{ $side }}.spec.jobTemplate.spec.template : {{ $side }}.spec.template"
    {{- end }}
    {{- if $custom }}
    - { name: customFields, expression: {{ list "nodeSelector" "affinity" "tolerations" "topologySpreadConstraints" "priorityClassName" "schedulerName" "cpu" "memory" "ephemeral-storage" "coreRequest" "containerPolicies" | toJson | quote }} }
    {{- end }}
    # What may be updated, and which fields of its spec.
    - name: specFields
      expression: >-
        {
          'UPDATE deployments.apps': ['template', 'strategy', 'replicas'],
          'UPDATE replicasets.apps': ['template'],
          'UPDATE statefulsets.apps': ['template', 'updateStrategy', 'replicas'],
          'UPDATE daemonsets.apps': ['template', 'updateStrategy'],
          'UPDATE cronjobs.batch': ['jobTemplate'],
          'UPDATE pods': ['tolerations'],
          'UPDATE pods/resize': ['containers', 'initContainers'],
          'UPDATE persistentvolumeclaims': ['storageClassName'],
          'UPDATE persistentvolumes': ['claimRef'],
          'UPDATE nodes': ['unschedulable'],
          'UPDATE resourcequotas': ['hard'],
          'UPDATE storageclasses.storage.k8s.io': [],
          'UPDATE nodepools.karpenter.sh': ['limits']
        }
  validations:
    - messageExpression: "'a fix may not ' + variables.action.lowerAscii()"
      expression: >-
        variables.action in variables.specFields || variables.action in {{ toJson $custom }} || variables.action in ['CREATE events',
        'CREATE persistentvolumeclaims', 'DELETE persistentvolumeclaims', 'DELETE pods',
        'CREATE storageclasses.storage.k8s.io'] || request.resource.resource.startsWith('selfsubject')
    {{- $patterns := dict }}
    {{- $narrowed := list }}
    {{- range $group, $namespaces := include "why-pending.groupNamespaces" . | fromJson }}
    {{- $_ := set $patterns $group (printf "^(%s)$" (join "|" $namespaces | replace "." "[.]" | replace "*" ".*")) }}
    {{- if and (contains "*" (join "" $namespaces)) (not (has "*" $namespaces)) }}{{ $narrowed = append $narrowed $group }}{{ end }}
    {{- end }}
    {{- if $narrowed }}

    - message: a fix may not reach beyond the operator's namespaces
      expression: >-
        !request.userInfo.groups.exists(g, g in {{ toJson $narrowed }}) || request.resource.resource.startsWith('selfsubject') ||
        [{{ toJson $patterns }}].all(patterns, request.userInfo.groups.exists(g, g in patterns &&
        (has(request.namespace) && request.namespace != '' ? request.namespace.matches(patterns[g]) : patterns[g].matches('[(|][.][*][|)]'))))
    {{- end }}

    - message: a fix may not change this field of the object
      expression: >-
        !(variables.action in variables.specFields) ||
        {{ include "cel.sameBut" (list "variables.new" "variables.old" "metadata" "spec" "status") }} &&
        [variables.new.?spec.orValue({})].all(a, [variables.old.?spec.orValue({})].all(b,
        a.all(k, k in variables.specFields[variables.action] || k in b && a[k] == b[k]) &&
        b.all(k, k in variables.specFields[variables.action] || k in a)))

    {{- if $custom }}
    - message: a fix may change where a custom resource's pods run and what they request, but not its other settings
      expression: >-
        !(variables.action in {{ toJson $custom }}) || variables.action in variables.specFields ||
        {{ include "cel.sameBut" (list "variables.new" "variables.old" "metadata" "spec" "status") }} &&
        variables.new.?status == variables.old.?status &&
        [[variables.new.?spec.orValue({}), variables.old.?spec.orValue({})]].all(p, {{ include "cel.sameButWithin" 11 | replace "\n" " " }})
    {{- end }}

    - message: a fix may not change the labels, annotations, owners or finalizers of the object
      expression: >-
        request.operation != 'UPDATE' ||
        {{ include "cel.sameBut" (concat $meta (list "labels" "annotations" "generation" "managedFields" "resourceVersion")) }} &&
        (variables.action == 'UPDATE nodes' || {{ include "cel.fieldSameBut" (concat $meta (list "labels")) }}) &&
        {{ include "cel.fieldSameBut" (concat $meta (list "annotations" "deprecated.daemonset.template.generation" "volume.kubernetes.io/selected-node" "storageclass.kubernetes.io/is-default-class" "autopilot.gke.io/resource-adjustment" "autopilot.gke.io/warden-version") (.Values.admissionPolicy.webhookAnnotations | default list)) }}

    - message: a fix may not change the labels by which Kubernetes isolates nodes
      expression: >-
        variables.action != 'UPDATE nodes' ||
        [variables.new.metadata.?labels.orValue({})].all(a, [variables.old.metadata.?labels.orValue({})].all(b,
        [a, b].all(labels, labels.all(k, !k.matches('node-(restriction|role)[.]kubernetes[.]io/') || a[?k] == b[?k]))))

    - message: a fix may change only the pod template of a CronJob
      expression: >-
        variables.action != 'UPDATE cronjobs.batch' ||
        {{ include "cel.fieldSameBut" (list "variables.new" "variables.old" "spec.jobTemplate" "spec") }} &&
        {{ include "cel.fieldSameBut" (list "variables.new" "variables.old" "spec.jobTemplate.spec" "template") }}

    - message: a fix may not change the labels or annotations of pods, other than to opt out of a mesh where that is enabled
      expression: >-
        !variables.changesTemplate ||
        {{ include "cel.fieldSameBut" (concat $template (list "metadata" "labels" "annotations")) }} &&
        {{ include "cel.fieldSameBut" (concat $template (list "metadata.labels") $mesh) }} &&
        {{ include "cel.fieldSameBut" (concat $template (list "metadata.annotations" "stork.libopenstorage.org/preferLocalNodeOnly") $mesh) }}

    - message: a fix may change where pods run and what they request, but not their ServiceAccount, privileges or other settings
      expression: >-
        !variables.changesTemplate ||
        {{ include "cel.sameBut" (concat $pod (list "nodeSelector" "nodeName" "affinity" "tolerations" "topologySpreadConstraints" "resources" "priorityClassName" "schedulerName" "imagePullSecrets" "containers" "initContainers" "volumes")) }}

    - message: a fix may change replicas only from 0 to 1, and back by Undo
      expression: >-
        !variables.changesTemplate || [variables.new.spec.?replicas.orValue(0)].all(a,
        [variables.old.spec.?replicas.orValue(0)].all(b, a == b || a + b == 1))

    {{- $valueFrom := include "cel.repointed" (list "from" "configMapKeyRef" "name,key" "secretKeyRef" "name,key") }}
    {{- $env := printf "%s && has(e.valueFrom) && has(e0.valueFrom) && [e.valueFrom].all(from, [e0.valueFrom].all(from0, %s))" (include "cel.sameBut" (list "e" "e0" "valueFrom")) $valueFrom }}
    {{- $envFrom := include "cel.repointed" (list "e" "configMapRef" "name" "secretRef" "name") }}
    {{- $container := list (include "cel.sameBut" (list "c" "c0" "resources" "env" "envFrom")) (include "cel.pairs" (list "c" "c0" "env" "e" $env)) (include "cel.pairs" (list "c" "c0" "envFrom" "e" $envFrom)) | join " && " }}
    {{- range list "containers" "initContainers" }}

    - message: a fix may change the resources of {{ . }} and the names they refer to, but not their image, command, environment or privileges
      expression: >-
        !variables.changesTemplate || {{ include "cel.pairs" (concat $pod (list . "c" $container)) }}
    {{- end }}

    {{- $source := include "cel.repointed" (list "s" "configMap" "name,items" "secret" "name,items") }}
    {{- $volume := include "cel.repointed" (list "v" "configMap" "name,items" "secret" "secretName,items" "persistentVolumeClaim" "claimName" "projected" "sources") }}
    {{- $sources := include "cel.pairs" (list "v" "v0" "projected.sources" "s" $source) }}

    - message: a fix may repoint a volume to another ConfigMap, Secret or claim, but not add or replace one
      expression: >-
        !variables.changesTemplate || {{ include "cel.pairs" (concat $pod (list "volumes" "v" (printf "%s && %s" $volume $sources))) }}

    - message: a fix may delete only a Pending or unready pod that a controller will replace
      expression: >-
        variables.action != 'DELETE pods' ||
        variables.old.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false) && owner.kind != 'Node') &&
        !variables.old.?status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')

    - message: a fix may delete only a claim that was never bound
      expression: >-
        variables.action != 'DELETE persistentvolumeclaims' ||
        variables.old.?status.?phase.orValue('Pending') == 'Pending' &&
        !('pv.kubernetes.io/bind-completed' in variables.old.metadata.?annotations.orValue({}))

    - message: a fix may not take a volume from the claim that it is bound to
      expression: variables.action != 'UPDATE persistentvolumes' || variables.old.?status.?phase.orValue('') != 'Bound'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  {{- include "why-pending.globalMetadata" (list . "-operator") | nindent 2 }}
spec:
  policyName: {{ $name }}
  validationActions: [Deny]
{{- end }}
