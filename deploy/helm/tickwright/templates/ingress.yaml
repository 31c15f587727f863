{{- if and (.Values.ingress).host (gt (int .Values.games) 0) }}
{{- if ne .Values.service.type "ClusterIP" }}
{{- fail "With ingress.host, service.type must be ClusterIP: a client that went round the Ingress could forge its address." }}
{{- end }}
{{- $name := include "tickwright.name" . }}
# Each game serves under its own path, so no controller has to rewrite anything.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ $name }}
  labels: {{- include "tickwright.labels" . | nindent 4 }}
  {{- with .Values.ingress.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- with .Values.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with .Values.ingress.tlsSecret }}
  tls:
    - hosts: [{{ quote $.Values.ingress.host }}]
      secretName: {{ quote . }}
  {{- end }}
  rules:
    - host: {{ quote .Values.ingress.host }}
      http:
        paths:
          {{- range $game := until (int .Values.games) }}
          - path: /{{ $name }}-{{ $game }}
            pathType: Prefix
            backend:
              service: {name: {{ $name }}-{{ $game }}, port: {name: game}}
          {{- end }}
{{- end }}
