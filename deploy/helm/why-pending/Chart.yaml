apiVersion: v2
name: why-pending
description: A Slack bot that explains why a Kubernetes pod is stuck, and fixes it with a click
type: application
version: 0.1.0
appVersion: 0.1.0
keywords: [kubernetes, scheduler, pending, slack]
