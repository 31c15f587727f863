# A part of deploy/check: the Helm chart, against a real API server and its controllers. There is no node, so no pod runs.

chart=deploy/helm/tickwright

check_chart() {
    helm lint --strict --quiet "$chart"
    passed "helm lint"
    isolated check_chart_on_a_cluster
}

start_cluster() {
    local folder=$work/cluster token
    mkdir "$folder"
    token=$(openssl rand -hex 16)
    echo "$token,check,check,system:masters" >"$folder/tokens"
    openssl genrsa -out "$folder/accounts.key" 2048 2>/dev/null
    etcd --data-dir "$folder/etcd" >"$folder/etcd.log" 2>&1 &
    kube-apiserver --etcd-servers http://127.0.0.1:2379 --cert-dir "$folder" --token-auth-file "$folder/tokens" \
        --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --endpoint-reconciler-type none \
        --service-cluster-ip-range 10.96.0.0/24 --service-account-issuer https://localhost \
        --service-account-key-file "$folder/accounts.key" --service-account-signing-key-file "$folder/accounts.key" \
        >"$folder/apiserver.log" 2>&1 &
    export KUBECONFIG=$folder/kubeconfig KUBECACHEDIR=$folder/cache
    {
        kubectl config set-cluster check --server https://127.0.0.1:6443 --certificate-authority "$folder/apiserver.crt"
        kubectl config set-credentials check --token "$token"
        kubectl config set-context check --cluster check --user check --namespace games
        kubectl config use-context check
    } >/dev/null
    wait_for 180 "the API server" kubectl get --raw /readyz
    kube-controller-manager --kubeconfig "$KUBECONFIG" --secure-port 0 --leader-elect=false \
        --controllers statefulset,serviceaccount >"$folder/controllers.log" 2>&1 &
    kubectl create namespace games >/dev/null
    kubectl label namespace games pod-security.kubernetes.io/enforce=restricted >/dev/null
    # The Prometheus Operator isn't here. This stands in for its definition, and accepts any spec.
    kubectl create --filename - >/dev/null <<'YAML'
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: podmonitors.monitoring.coreos.com}
spec:
  group: monitoring.coreos.com
  scope: Namespaced
  names: {kind: PodMonitor, plural: podmonitors}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
YAML
    wait_for 60 "the definition of PodMonitor" kubectl get podmonitors
}

dry_run() {
    helm template check "$chart" "$@" |
        kubectl apply --dry-run=server --validate=strict --warnings-as-errors --filename - >/dev/null
}

field() { kubectl get "$1" --output "jsonpath={$2}"; }

check_chart_on_a_cluster() {
    start_cluster
    dry_run
    dry_run --set games=3,service.type=LoadBalancer,podMonitor.enabled=true,podMonitor.labels.release=prometheus \
        --set secrets.password=x,persistence.storageClass=fast,settings.seed=5,nodeSelector.pool=games
    dry_run --set secrets.existingSecret=ours,service.type=NodePort
    passed "a dry run of the chart, with its defaults and with its options"

    local secret
    for secret in password admin_token adminToken TICKWRIGHT_PASSWORD; do
        [[ $(helm template check "$chart" --set "settings.$secret=x" 2>&1) == *"readable in a ConfigMap"* ]] ||
            fail "settings.$secret isn't refused"
    done
    passed "a secret among the settings is refused, however it is spelt"

    helm install tickwright "$chart" --set games=2,settings.colonists=200,settings.pause_when_empty=true \
        --set settings.save=mine.save >/dev/null
    wait_for 60 "two pods, under the restricted security standard" kubectl get pod/tickwright-0 pod/tickwright-1
    field configmap/tickwright '.data.settings\.toml' >"$work/settings.toml"
    .venv/bin/tickwright bench --config "$work/settings.toml" --ticks 1 --json | jq -e '.colonists == 200' >/dev/null
    grep --quiet --line-regexp 'save = "/data/mine.save"' "$work/settings.toml" || fail "a relative save isn't in /data"
    passed "the chart installs, and the server reads its settings"

    local claim='.spec.volumes[?(@.name=="data")].persistentVolumeClaim.claimName' pod volume token
    pod=$(field pod/tickwright-1 .metadata.uid)
    volume=$(field persistentvolumeclaim/data-tickwright-1 .metadata.uid)
    kubectl delete pod tickwright-1 --wait=false >/dev/null
    is_replaced() { [[ $(field pod/tickwright-1 .metadata.uid) =~ .+ && ${BASH_REMATCH[0]} != "$pod" ]]; }
    wait_for 60 "the pod's replacement" is_replaced
    [ "$(field "persistentvolumeclaim/$(field pod/tickwright-1 "$claim")" .metadata.uid)" = "$volume" ] ||
        fail "the new pod has another volume"
    local selector
    selector=$(field service/tickwright-1 .spec.selector | jq -r 'to_entries | map("\(.key)=\(.value)") | join(",")')
    [ "$(kubectl get pods --selector "$selector" --output name)" = pod/tickwright-1 ] ||
        fail "a game's Service doesn't select exactly its pod"
    passed "a pod's replacement gets the same volume and address"

    token=$(field secret/tickwright .data.admin-token)
    helm upgrade tickwright "$chart" --reuse-values --set games=3 >/dev/null
    wait_for 60 "a third game" kubectl get pod/tickwright-2 service/tickwright-2
    [ "$(field secret/tickwright .data.admin-token)" = "$token" ] || fail "an upgrade changed the admin token"
    passed "an upgrade adds a game and keeps the admin token"

    helm upgrade tickwright "$chart" --reuse-values \
        --set ingress.host=games.example.org,ingress.tlsSecret=games,ingress.className=any >"$work/notes.txt"
    grep --quiet --fixed-strings https://games.example.org/tickwright-2/ "$work/notes.txt" || fail "no link is shown"
    field ingress/tickwright '.spec.rules[0].http.paths' |
        jq -e 'map(.path) == ["/tickwright-0", "/tickwright-1", "/tickwright-2"] and
            all(.path == "/" + .backend.service.name)' >/dev/null || fail "a game's link doesn't lead to its Service"
    field statefulset/tickwright '.spec.template.spec.containers[0].env' | jq -e 'from_entries |
        .TICKWRIGHT_PATH_PREFIX == "/$(POD_NAME)" and (.TICKWRIGHT_TRUSTED_PROXIES | contains("10.0.0.0/8"))' \
        >/dev/null || fail "the games don't know of the Ingress"
    ! dry_run --set ingress.host=games.example.org,service.type=NodePort 2>/dev/null ||
        fail "a game that trusts the Ingress can be reached round it"
    helm template check "$chart" --set ingress.host=games.example.org,settings.trustedProxies=10.1.1.1 >"$work/narrow.yaml"
    ! grep --quiet TICKWRIGHT_TRUSTED_PROXIES "$work/narrow.yaml" || fail "the chart overrides the host's own proxies"
    ! dry_run --set ingress.host=games.example.org,ingress.trustedProxies=null 2>/dev/null ||
        fail "an Ingress can be added to an older install's values, which name no proxies"
    passed "the Ingress gives each game its link"

    helm install nodes "$chart" --set service.type=NodePort,service.externalTrafficPolicy=Local >/dev/null
    helm upgrade nodes "$chart" --reset-values --set games=2,service.type=NodePort >/dev/null
    [ "$(field service/nodes-tickwright-0 .spec.externalTrafficPolicy)" = Local ] || fail "an upgrade changed a NodePort"
    [ "$(field service/nodes-tickwright-1 .spec.externalTrafficPolicy)" = Cluster ] || fail "a new NodePort answers on one node"
    passed "a new NodePort answers on every node, and an upgrade leaves an earlier one as it is"
}
