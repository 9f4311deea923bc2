# With nothing set, the bot answers /why-pending and does nothing else. docs/configuration.md lists every key.

# alerts:
#   channel: C0123456789 # the ID at the bottom of the channel's details; invite the bot there
#   pendingFor: 5m

# remediation:
#   operators:
#     - slackUsers: [U0123456789] # a person's profile → ⋮ → Copy member ID
#       kubernetesGroups: ["why-pending:platform"]
