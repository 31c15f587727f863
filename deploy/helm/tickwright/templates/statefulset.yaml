{{- $name := include "tickwright.name" . }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $name }}
  labels: {{- include "tickwright.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.games }}
  serviceName: {{ $name }}
  # The games have nothing to do with each other, so none waits for another.
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- include "tickwright.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "tickwright.labels" . | nindent 8 }}
      annotations:
        # Not every setting can change while a server runs, so a change replaces the pods.
        checksum/settings: {{ list .Values.settings .Values.secrets | toJson | sha256sum | trunc 8 | quote }}
    spec:
      automountServiceAccountToken: false
      # They would arrive as TICKWRIGHT_* variables, which are settings.
      enableServiceLinks: false
      # A stop ends with a snapshot, which a slow disk may need time for.
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      affinity: {{ toJson .Values.affinity }}
      containers:
        - name: server
          image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [serve]
          env:
            - {name: TICKWRIGHT_CONFIG, value: /etc/tickwright/settings.toml}
            - name: TICKWRIGHT_ADMIN_TOKEN
              valueFrom:
                secretKeyRef: {name: {{ include "tickwright.secretName" . | quote }}, key: admin-token}
            - name: TICKWRIGHT_PASSWORD
              valueFrom:
                secretKeyRef: {name: {{ include "tickwright.secretName" . | quote }}, key: password, optional: true}
            {{- if not (hasKey .Values.settings "seed") }}
            - name: TICKWRIGHT_SEED
              valueFrom:
                fieldRef: {fieldPath: "metadata.labels['apps.kubernetes.io/pod-index']"}
            {{- end }}
            {{- if (.Values.ingress).host }}
            - name: POD_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
            - {name: TICKWRIGHT_PATH_PREFIX, value: "/$(POD_NAME)"}
            {{- /* The variable would win over the host's own setting, which has several spellings. */}}
            {{- if not (keys .Values.settings | join "," | regexMatch "(?i)trusted[-_ ]?proxies") }}
            {{- $proxies := required "ingress.trustedProxies is missing; upgrade with --reset-then-reuse-values, not --reuse-values." .Values.ingress.trustedProxies }}
            - {name: TICKWRIGHT_TRUSTED_PROXIES, value: {{ join "," $proxies | quote }}}
            {{- end }}
            {{- end }}
          ports:
            - {name: game, containerPort: 8765}
            - {name: monitor, containerPort: 9765}
          startupProbe:
            httpGet: {path: /healthz, port: monitor}
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 600
          # Slow to give up: a pod that isn't ready takes no new players, and there is no other to send them to.
          readinessProbe:
            httpGet: {path: /healthz, port: monitor}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 3
          livenessProbe:
            httpGet: {path: /healthz, port: monitor}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 12
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: settings, mountPath: /etc/tickwright, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: settings
          configMap: {name: {{ $name }}}
        - name: tmp
          emptyDir: {}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.persistence.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: {storage: {{ .Values.persistence.size }}}
