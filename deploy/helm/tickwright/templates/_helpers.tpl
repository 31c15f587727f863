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
{{- /* The server also reads adminToken, admin-token and TICKWRIGHT_ADMIN_TOKEN as admin_token. */}}
{{- $name := $key | lower | replace "-" "" | replace "_" "" | trimPrefix "tickwright" }}
{{- if has $name (list "password" "admintoken") }}
{{- fail (printf "settings.%s would be readable in a ConfigMap; set it under secrets." $key) }}
{{- end }}
{{- if has $name (list "host" "port" "monitorhost" "monitorport") }}
{{- fail (printf "settings.%s is fixed inside a pod; service.port sets the port that players use." $key) }}
{{- end }}
{{- if and (has $name (list "save" "admintokenfile")) (not (isAbs (toString $value))) }}
{{- /* A relative path would start from the settings file's folder, which is read-only. */}}
{{- $value = printf "/data/%v" $value }}
{{- end }}
{{ $key }} = {{ toJson $value }}
{{- end }}
{{- end -}}
