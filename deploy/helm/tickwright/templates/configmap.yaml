apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "tickwright.name" . }}
  labels: {{- include "tickwright.labels" . | nindent 4 }}
data:
  settings.toml: {{ include "tickwright.settings" . | trim | quote }}
