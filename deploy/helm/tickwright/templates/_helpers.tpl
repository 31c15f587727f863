{{/* At most 52 characters, since a StatefulSet adds a suffix to its name in a label of at most 63. */}}
{{- define "tickwright.name" -}}
{{- $name := ternary .Release.Name (printf "%s-tickwright" .Release.Name) (contains "tickwright" .Release.Name) -}}
{{- $name | trunc 52 | trimSuffix "-" -}}
{{- end -}}

{{- define "tickwright.secretName" -}}
{{- .Values.secrets.existingSecret | default (include "tickwright.name" .) -}}
{{- end -}}

{{- define "tickwright.selector" -}}
app.kubernetes.io/name: tickwright
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "tickwright.labels" -}}
{{ include "tickwright.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{/* JSON's numbers, strings and lists are TOML's too, and toToml would write 200 as 200.0. */}}
{{- define "tickwright.settings" -}}
{{- range $key, $value := .Values.settings }}
{{- if has ($key | lower | replace "-" "_") (list "password" "admin_token") }}
{{- fail (printf "settings.%s would be readable in a ConfigMap; set it under secrets." $key) }}
{{- end }}
{{- if has ($key | lower | replace "-" "_") (list "host" "port" "monitor_host" "monitor_port") }}
{{- fail (printf "settings.%s is fixed inside a pod; service.port sets the port that players use." $key) }}
{{- end }}
{{- if and (has ($key | lower | replace "-" "_") (list "save" "admin_token_file")) (not (isAbs (toString $value))) }}
{{- /* A relative path would start from the settings file's folder, which is read-only. */}}
{{- $value = printf "/data/%v" $value }}
{{- end }}
{{ $key }} = {{ toJson $value }}
{{- end }}
{{- end -}}
