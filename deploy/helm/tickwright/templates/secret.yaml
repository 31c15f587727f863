{{- if not .Values.secrets.existingSecret }}
{{- $name := include "tickwright.name" . }}
{{- $kept := dig "data" "admin-token" "" (lookup "v1" "Secret" .Release.Namespace $name) | b64dec }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  labels: {{- include "tickwright.labels" . | nindent 4 }}
data:
  admin-token: {{ .Values.secrets.adminToken | default $kept | default (randAlphaNum 32) | b64enc | quote }}
  {{- with .Values.secrets.password }}
  password: {{ b64enc . | quote }}
  {{- end }}
{{- end }}
