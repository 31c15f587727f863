{{- if .Values.podMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ include "tickwright.name" . }}
  labels: {{- merge (dict) .Values.podMonitor.labels (include "tickwright.labels" . | fromYaml) | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "tickwright.selector" . | nindent 6 }}
  podMetricsEndpoints:
    - port: monitor
      path: /metrics
      interval: {{ .Values.podMonitor.interval }}
      relabelings:
        # The alerts find the games by this name.
        - {action: replace, targetLabel: job, replacement: tickwright}
        # A pod's address changes when it is replaced. Its name stays, and so a game keeps its history.
        - action: replace
          sourceLabels: [__meta_kubernetes_namespace, __meta_kubernetes_pod_name]
          separator: /
          targetLabel: instance
{{- end }}
