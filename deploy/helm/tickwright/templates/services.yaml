{{- $name := include "tickwright.name" . }}
# Gives each pod a name inside the cluster, by which its monitor port can be reached.
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels: {{- include "tickwright.labels" . | nindent 4 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{- include "tickwright.selector" . | nindent 4 }}
  ports:
    - {name: monitor, port: 9765, targetPort: monitor}
{{- range $game := until (int .Values.games) }}
---
# The address of one game. It outlives the pod, so players reconnect to the pod's replacement.
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}-{{ $game }}
  labels: {{- include "tickwright.labels" $ | nindent 4 }}
  {{- with $.Values.service.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ $.Values.service.type }}
  {{- if ne $.Values.service.type "ClusterIP" }}
  {{- $policy := ternary "Cluster" "Local" (eq $.Values.service.type "NodePort") }}
  {{- /* An upgrade must neither open a game on further nodes nor hide its players' addresses. */}}
  {{- $installed := dig "spec" dict (lookup "v1" "Service" $.Release.Namespace (printf "%s-%d" $name $game)) }}
  {{- if eq (get $installed "type") $.Values.service.type }}
  {{- $policy = $installed.externalTrafficPolicy }}
  {{- end }}
  externalTrafficPolicy: {{ $.Values.service.externalTrafficPolicy | default $policy }}
  {{- end }}
  selector:
    statefulset.kubernetes.io/pod-name: {{ $name }}-{{ $game }}
  ports:
    - {name: game, port: {{ $.Values.service.port }}, targetPort: game}
{{- end }}
