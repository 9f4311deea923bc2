# Paste this at https://api.slack.com/apps → Create New App → From a manifest.
# It is set up for Socket Mode, which needs no public address. docs/install.md has the changes for HTTP mode.
display_information:
  name: why-pending
  description: Explains why a Kubernetes pod is stuck, and fixes it with a click
  background_color: "#1d3b6e"
features:
  app_home:
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
  bot_user:
    display_name: why-pending
    always_online: true
  shortcuts:
    - name: Why is this pending?
      type: message
      callback_id: why_pending
      description: Explain the pods that this message names
  slash_commands:
    - command: /why-pending
      description: Why is this pod or workload stuck?
      usage_hint: namespace/pod | namespace | all | history | help
      should_escape: false
oauth_config:
  scopes:
    bot:
      - commands # /why-pending
      - chat:write # answers and alerts, in channels that the bot has been invited to
      - app_mentions:read # questions inside threads, where slash commands do not work
      - users:read # to refuse clicks by guests and people from other organisations
      - usergroups:read # to match people against the user groups in the config
      - channels:read # to tell whether a public channel is shared with outsiders
      - groups:read # the same for a private channel
      - im:history # direct messages to the bot
      # Optional. With these, a bare mention under another app's alert works, and the bot does not repeat a post
      # that timed out after it landed.
      # - channels:history
      # - groups:history
settings:
  socket_mode_enabled: true
  interactivity:
    is_enabled: true
  event_subscriptions:
    bot_events:
      - app_mention
      - message.im
  org_deploy_enabled: false
  token_rotation_enabled: false
