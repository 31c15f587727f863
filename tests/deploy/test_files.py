"""What the hosting files must agree on. deploy/check runs them against the real tools."""

import json
import re

import yaml

from tests.support.processes import ROOT
from tickwright.settings.configuration import ENGINE_SETTINGS, PREFIX

COMPOSE = yaml.safe_load((ROOT / "docker-compose.yml").read_text())
SERVICES = COMPOSE["services"]


def mounted(service, path):
    """The file of this repository that a service sees at `path`."""
    for source, target, *_ in (volume.split(":") for volume in SERVICES[service]["volumes"]):
        if source.startswith("./") and path.startswith(target):
            return ROOT / (source + path.removeprefix(target))
    raise AssertionError(f"{service} has nothing mounted at {path}")


def test_only_the_game_and_its_proxy_are_published_beyond_loopback():
    ports = [(name, port) for name, service in SERVICES.items() for port in service.get("ports", [])]
    public = [(name, port.rpartition(":")[2]) for name, port in ports if not port.startswith("127.0.0.1:")]
    assert public == [("server", "8765"), ("caddy", "80"), ("caddy", "443"), ("caddy", "443/udp")]


def test_images_are_pinned_and_no_secret_is_written_down():
    for service in SERVICES.values():
        assert "build" in service or re.search(r":v?\d+\.\d+\.\d+$", service["image"])
        for name, value in service.get("environment", {}).items():
            assert not re.search("PASSWORD|TOKEN", name) or value == f"${{{name}:-}}"


def test_prometheus_and_grafana_find_their_files_and_each_other():
    config_path = SERVICES["prometheus"]["command"][0].removeprefix("--config.file=")
    config = yaml.safe_load(mounted("prometheus", config_path).read_text())
    monitor_port = SERVICES["server"]["environment"]["TICKWRIGHT_MONITOR_PORT"]
    assert SERVICES["server"]["environment"]["TICKWRIGHT_MONITOR_HOST"] == "0.0.0.0"
    assert config["scrape_configs"][0]["static_configs"] == [{"targets": [f"server:{monitor_port}"]}]

    def provisioned(kind):
        (file,) = mounted("grafana", f"/etc/grafana/provisioning/{kind}").iterdir()
        return yaml.safe_load(file.read_text())

    (source,) = provisioned("datasources")["datasources"]
    assert (source["url"], source["isDefault"]) == ("http://prometheus:9090", True)
    assert source["jsonData"]["timeInterval"] == config["global"]["scrape_interval"]
    home = mounted("grafana", SERVICES["grafana"]["environment"]["GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH"])
    assert home.parent == mounted("grafana", provisioned("dashboards")["providers"][0]["options"]["path"])
    panels = json.loads(home.read_text())["panels"]
    assert len({panel["id"] for panel in panels}) == len(panels)


def test_every_variable_in_the_hosting_files_is_a_setting():
    known = {name for kind in ENGINE_SETTINGS.values() for name in kind.__dataclass_fields__} | {
        "config",
        "seed",
        "name",
    }
    files = [
        ROOT / "Dockerfile",
        ROOT / "examples/Dockerfile",
        ROOT / "docker-compose.yml",
        *ROOT.glob("deploy/helm/*/templates/*"),
    ]
    used = {name.lower() for file in files for name in re.findall(rf"{PREFIX}([A-Z_]+)", file.read_text())}
    assert "monitor_host" in used
    assert used <= known


def test_every_alert_says_what_to_do():
    rules = yaml.safe_load((ROOT / "deploy/prometheus/alerts.yml").read_text())["groups"][0]["rules"]
    manual = (ROOT / "docs/hosting.md").read_text()
    assert len(rules) == 7
    assert all(rule["annotations"]["action"] and rule["alert"] in manual for rule in rules)
