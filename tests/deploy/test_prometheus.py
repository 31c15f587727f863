"""A real Prometheus, with the shipped configuration, scrapes a real colony with clients and answers the dashboard."""

import json
import re
import shutil
import subprocess
import urllib.parse

import psutil
import pytest
import yaml

from tests.support.processes import ROOT, Processes, free_ports, open_url, wait_until

FILES = ROOT / "deploy/prometheus"
DASHBOARD = json.loads((ROOT / "deploy/grafana/dashboards/tickwright.json").read_text())

pytestmark = pytest.mark.skipif(
    not (shutil.which("prometheus") and shutil.which("promtool")), reason="Prometheus isn't installed"
)


class Prometheus:
    def __init__(self, folder, target):
        config = yaml.safe_load((FILES / "prometheus.yml").read_text())
        config["global"] = {"scrape_interval": "500ms", "evaluation_interval": "500ms"}
        config["rule_files"] = [str(FILES / name) for name in config["rule_files"]]
        config["scrape_configs"][0]["static_configs"] = [{"targets": [target]}]
        (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
        self._address = f"127.0.0.1:{free_ports(1)[0]}"
        command = ["prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data", "--log.level=warn"]
        self.process = subprocess.Popen([*command, f"--web.listen-address={self._address}"], cwd=folder)

    def ask(self, route, **parameters):
        url = f"http://{self._address}/api/v1/{route}?{urllib.parse.urlencode(parameters)}"
        with open_url(url, timeout=60) as response:
            return json.load(response)["data"]

    def values(self, query):
        """The query's numbers. A misspelled name gives none, and no error."""
        return [float(row["value"][1]) for row in self.ask("query", query=query)["result"] if row["value"][1] != "NaN"]

    def has_scraped(self):
        try:
            return self.values("tickwright_ticks_total")
        except OSError:
            return False


def test_prometheus_answers_for_the_tick_rate_the_dashboard_and_the_alerts(tmp_path):
    with Processes(tmp_path) as processes:
        server = processes.serve("--speed", 2, "--colonists", 40, "--set", "map_size=64")
        instance = f"localhost:{server.monitor_port}"
        prometheus = Prometheus(tmp_path, instance)
        try:
            processes.start("bot", server.url, "--count", 2)
            processes.start("play", server.url, "--name", "Ada", env={"SDL_VIDEODRIVER": "dummy"})
            # Something to show in the panel of troubles.
            frozen = processes.start("bot", server.url, "--name", 'a "frozen\\" one')
            server.wait_for(lambda: sum(not each["joining"] for each in server.status()["clients"]) == 4, "all joined")
            wait_until(prometheus.has_scraped, "a scrape")

            def near_180():
                return any(90 <= rate <= 200 for rate in prometheus.values("rate(tickwright_ticks_total[3s])"))

            wait_until(near_180, "the tick rate")

            metric, label = re.fullmatch(
                r"label_values\((\w+), (\w+)\)", DASHBOARD["templating"]["list"][1]["query"]
            ).groups()
            assert prometheus.ask(f"label/{label}/values", **{"match[]": metric}) == [instance]
            queries = [target["expr"] for panel in DASHBOARD["panels"] for target in panel.get("targets", [])]
            assert len(queries) > 40
            psutil.Process(frozen.popen.pid).suspend()
            silent = r'tickwright_client_trouble{name="a \"frozen\\\" one",trouble="silent"}'
            wait_until(lambda: prometheus.values(silent) == [1], "the frozen bot")
            # Its panel comes first, since a frozen client is disconnected before long.
            for query in sorted(queries, key=lambda query: "client_trouble" not in query):
                query = query.replace("$server", instance).replace("$__rate_interval", "20s")
                wait_until(lambda query=query: prometheus.values(query), f"data for {query}")

            rules = prometheus.ask("rules")["groups"][0]["rules"]
            assert not [rule["name"] for rule in rules if rule["health"] == "err" or rule["state"] == "firing"]
            for name in {name for rule in rules for name in re.findall(r"tickwright_\w+|up\{.*\}", rule["query"])}:
                # A scrape that times out, as on a busy machine, hides every series until the next one.
                wait_until(lambda name=name: prometheus.values(name), f"data for {name}")
        finally:
            prometheus.process.kill()
            prometheus.process.wait()


@pytest.mark.parametrize("arguments", ["check config prometheus.yml", "test rules alerts.test.yml"])
def test_promtool_passes(arguments):
    result = subprocess.run(["promtool", *arguments.split()], cwd=FILES, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
