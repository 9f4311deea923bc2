image:
  # A published chart names its own image. From a clone, build deploy/Dockerfile, push it, and name it here.
  repository: why-pending
  # Defaults to the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

slack:
  # A Secret with the key SLACK_BOT_TOKEN, and SLACK_APP_TOKEN (Socket Mode) or SLACK_SIGNING_SECRET (HTTP mode).
  # It may also hold WHY_PENDING_SIGNING_KEY and WHY_PENDING_HEARTBEAT_URL.
  existingSecret: ""
  # Or the same values inline, for the chart to put in a Secret.
  botToken: ""
  appToken: ""
  signingSecret: ""
  # The Web API's base, for GovSlack.
  apiUrl: ""

git:
  # For pull requests (config.gitops): a Secret with the key WHY_PENDING_GIT_TOKEN, or with the others that the config names.
  existingSecret: ""

# The bot's config file, as docs/configuration.md describes it. The groups under remediation.operators are the only
# ones that the bot may impersonate.
#
# config:
#   alerts:
#     channel: C0123456789
#   remediation:
#     operators:
#       - slackUsers: [U0123456789]
#         kubernetesGroups: ["why-pending:platform"]
#       - slackGroups: [S0123456789]
#         kubernetesGroups: ["why-pending:shop"]
#         namespaces: [shop]
config: {}

# With several clusters in the config, the one that this release serves. Operators limited to others get no rights here.
clusterName: ""
# A gateway receives from Slack, a worker watches its cluster and runs jobs, and all does both.
role: all

# More RBAC rules for the bot, for custom resources that own pods and that it does not read by default.
# An answer about such a pod gives the rule to add.
extraReadRules: []

operatorRole:
  # Bind each operator's groups to a role that can apply fixes: in its namespaces, or cluster-wide if it names none.
  # Turn it off to bind the groups yourself.
  bind: true
  # The namespaces in which to bind a group, in place of its operator's. Without it, a group whose namespaces are
  # patterns is bound cluster-wide, and only the admission policy holds it to them.
  #
  # namespaces:
  #   "why-pending:shop": [shop-eu, shop-us]
  namespaces: {}

admissionPolicy:
  # Holds the user why-pending:operator to the fields that fixes change. Needs Kubernetes 1.30.
  enabled: true
  # Annotations that your mutating webhooks rewrite on an updated workload. GKE Autopilot's are allowed already.
  webhookAnnotations: []

# fixed runs the pods as users 1000 and 999. assigned leaves the ids to the platform. auto is assigned on OpenShift.
userIds: auto

replicas: 2
# The bot is needed most when the cluster is full, so give it a class that can preempt. Applies to the bundled Redis too.
priorityClassName: ""
resources:
  requests: { cpu: 100m, memory: 256Mi }
  limits: { memory: 768Mi }
nodeSelector: {}
tolerations: []
affinity: {}
podAnnotations: {}
podLabels: {}
# Further environment variables and volumes, as in a pod spec: a proxy, or a kubeconfig for other clusters.
extraEnv: []
extraVolumes: []
extraVolumeMounts: []

serviceAccount:
  annotations: {}

service:
  # In HTTP mode, route Slack's requests for /slack/events to this port.
  port: 3000

redis:
  # Setting url or existingSecret turns the bundled Redis off.
  external:
    # rediss:// uses TLS. It needs maxmemory-policy noeviction.
    url: ""
    # Or a Secret with the key REDIS_URL.
    existingSecret: ""
    # A Secret with the key ca.crt, where a private authority signed the server's certificate.
    caSecret: ""
  bundled:
    image: docker.io/library/redis:8-alpine
    # Generated on install, and kept on upgrade, when empty. Where the chart is only rendered, as by Argo CD, a Job does so.
    password: ""
    # A Secret with the key REDIS_PASSWORD, of letters, digits and ._~- only.
    existingSecret: ""
    persistence:
      enabled: true
      size: 1Gi
      storageClassName: ""
    resources:
      requests: { cpu: 50m, memory: 64Mi }
      limits: { memory: 256Mi }

serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}

prometheusRule:
  # Alerts when the bot is down, blind to its cluster, or unable to send an alert. Needs serviceMonitor.
  enabled: false
  labels: {}

networkPolicy:
  # Only the bot may reach the bundled Redis, and only its HTTP port may be reached.
  enabled: false
  # Who may reach that port, as NetworkPolicy peers. Empty means anyone.
  from: []

podDisruptionBudget:
  enabled: false
