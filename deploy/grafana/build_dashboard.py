# /// script
# requires-python = ">=3.11"
# dependencies = ["grafana-foundation-sdk==1769699379!11.6.0"]
# ///
"""Prints the dashboard: `uv run deploy/grafana/build_dashboard.py > deploy/grafana/dashboards/tickwright.json`.

Grafana's own SDK knows which fields exist, so a misspelled one fails here instead of being ignored there.
"""

import itertools
import string

from grafana_foundation_sdk.builders import common, dashboard, prometheus, stat, timeseries
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models import common as styles
from grafana_foundation_sdk.models import dashboard as models

SOURCE = models.DataSourceRef(type_val="prometheus", uid="${datasource}")
panel_ids = itertools.count(1)


def level(name: str, labels: str = "") -> str:
    prefix = "" if name.startswith("process_") else "tickwright_"
    return f'{prefix}{name}{{instance="$server"{labels and ","}{labels}}}'


def rate(name: str, labels: str = "") -> str:
    return f"rate({level(name, labels)}[$__rate_interval])"


def per_tick(name: str, labels: str = "") -> str:
    return f"{rate(name, labels)} / on(instance) group_left() ({rate('ticks_total')} > 0)"


def quantile(share: float, histogram: str) -> str:
    return f"histogram_quantile({share}, sum by (le) ({rate(histogram + '_bucket')}))"


def query(expression: str, position: int = 0) -> prometheus.Dataquery:
    return prometheus.Dataquery().datasource(SOURCE).expr(expression).ref_id(string.ascii_uppercase[position])


def figure(title: str, description: str, unit: str, expression: str, colors: dict[float | None, str]) -> stat.Panel:
    """A single number, in the color of the highest threshold that it reaches; None is the lowest."""
    steps = [models.Threshold(value=value, color=color) for value, color in colors.items()]
    return (
        described(stat.Panel(), title, description, unit)
        .span(4)
        .height(4)
        .with_target(query(expression).instant())
        .reduce_options(common.ReduceDataOptions().calcs(["lastNotNull"]))
        .graph_mode(styles.BigValueGraphMode.NONE)
        .color_scheme(dashboard.FieldColor().mode(models.FieldColorModeId.THRESHOLDS))
        .thresholds(dashboard.ThresholdsConfig().mode(models.ThresholdsMode.ABSOLUTE).steps(steps))
    )


def graph(title: str, description: str, unit: str, lines: dict[str, str], width: int = 8) -> timeseries.Panel:
    """`lines` maps each legend to its query."""
    legend = common.VizLegendOptions().show_legend(True).display_mode(styles.LegendDisplayMode.LIST)
    return (
        described(timeseries.Panel(), title, description, unit)
        .span(width)
        .height(8)
        .min(0)
        .fill_opacity(8)
        .show_points(styles.VisibilityMode.NEVER)
        .legend(legend.placement(styles.LegendPlacement.BOTTOM))
        .tooltip(common.VizTooltipOptions().mode(styles.TooltipDisplayMode.MULTI).sort(styles.SortOrder.DESCENDING))
        .targets([query(line, i).range().legend_format(name) for i, (name, line) in enumerate(lines.items())])
    )


def stacked(panel: timeseries.Panel) -> timeseries.Panel:
    return panel.fill_opacity(60).stacking(common.StackingConfig().mode(styles.StackingMode.NORMAL).group("A"))


def described(panel, title: str, description: str, unit: str):
    return panel.id(next(panel_ids)).title(title).description(description).unit(unit).datasource(SOURCE)


def share_of_target(labels: str) -> str:
    target = f"avg_over_time(tickwright_target_ticks_per_second{labels}[$__rate_interval])"
    return f"rate(tickwright_ticks_total{labels}[$__rate_interval]) / ({target} > 0)"


# Laid out by hand, a panel to a paragraph.
# fmt: off
ROWS = {
    "Is the game keeping up?": [
        figure("Speed reached", "Ticks run, as a share of the chosen speed.", "percentunit",
               share_of_target('{instance="$server"}'), {None: "red", 0.5: "orange", 0.9: "green"},
               ).no_value("not running"),
        figure("Tick time, 99th percentile", "At speed 1 a tick has 16.7 ms.", "s",
               quantile(0.99, "tick_duration_seconds"), {None: "green", 0.008: "orange", 0.0167: "red"}),
        figure("Clients", "Players and spectators.", "none", level("clients"), {None: "blue"}),
        figure("Desyncs", "Replicas that diverged since the server started. Each was repaired.", "none",
               level("desyncs_total"), {None: "green", 1: "orange"}),
        figure("Last snapshot", "Commands are journaled at once; a snapshot only makes a restart quick.", "s",
               f"time() - {level('save_last_snapshot_timestamp_seconds')}", {None: "blue"}),
        figure("Alerts", "Firing for this server. Prometheus's Alerts page says what to do about each.", "none",
               f'count(ALERTS{{alertstate="firing",instance="$server"}}) or 0 * sum({level("healthy")})',
               {None: "green", 1: "red"}),
        graph("Ticks a second", "Paced below target: a player is slow. Run below paced: the server is.", "short", {
            "run": rate("ticks_total"),
            "paced": level("paced_ticks_per_second"),
            "target": level("target_ticks_per_second"),
        }),
        graph("Tick time", "The longest is that of the last 30 seconds.", "s", {
            "median": quantile(0.5, "tick_duration_seconds"),
            "99th percentile": quantile(0.99, "tick_duration_seconds"),
            "longest": level("tick_duration_max_seconds"),
        }),
        graph("Speed reached by every game", "The only panel that ignores the chosen server.", "percentunit", {
            "{{instance}}": share_of_target(""),
        }),
    ],
    "Where the tick goes": [
        stacked(graph("Parts of a tick", "Mean time of each system. The analyzer goes deeper.", "s", {
            "{{part}}": per_tick("tick_part_seconds_total"),
        }, width=12)),
        graph("Share of wall time", "The server's work in and around its ticks. A collection falls inside the others.",
              "percentunit", {
            "ticks": f"sum({rate('tick_part_seconds_total')})",
            "sending": rate("send_seconds_total"),
            "receiving": rate("receive_seconds_total"),
            "copying for snapshots": rate("save_copy_seconds_total"),
            "subscribers": rate("subscriber_seconds_total"),
            "garbage collection": rate("gc_pause_seconds_total"),
        }, width=12),
    ],
    "Who lags": [
        graph("Trouble", "Whether it is a client's machine, its link or silence.", "short", {
            "{{name}}: {{trouble}}": level("client_trouble") + " > 0",
            "all in trouble": f"sum({level('troubled_clients')})",
        }).decimals(0),
        graph("Ticks behind", "Ten clients at most: players first, then those in trouble.", "short", {
            "{{name}}": level("client_lag_ticks"),
        }),
        graph("Their links", "The link's own round trip, or the plain one of a client that sends no reports.", "s", {
            "{{name}}": level("client_link_round_trip_seconds") + " or " + level("client_round_trip_seconds"),
            "{{name}}, jitter": level("client_jitter_seconds"),
        }),
        graph("Their ticks", "As each client measures them, with its slowest system and mod.", "s", {
            "{{name}}": level("client_tick_seconds"),
            "{{name}}: {{system}} {{mod}}": level("client_slowest_system_seconds"),
        }, width=6),
        graph("Their drawing", "The time to draw a frame, in windows and browsers.", "s", {
            "{{name}}": level("client_draw_seconds"),
        }, width=6),
        graph("Their frames and backlog", "A backlog that lasts is a machine that can't keep up.", "short", {
            "{{name}}, frames a second": level("client_frames_per_second"),
            "{{name}}, ticks of backlog": level("client_backlog_ticks"),
        }, width=6),
        graph("Clients, joins and repairs", "A snapshot is sent for each join and each repair.", "short", {
            "clients": level("clients"),
            "snapshots a minute": f"60 * {rate('sent_snapshots_total')}",
            "desyncs a minute": f"60 * {rate('desyncs_total')}",
        }, width=6),
    ],
    "Network": [
        graph("Traffic", "Message payloads on the game port. A spike is a snapshot.", "Bps", {
            "sent": rate("sent_bytes_total"),
            "received": rate("received_bytes_total"),
        }),
        graph("Messages a second", "The others are handshakes, snapshots and acks.", "short", {
            "frames sent": rate("sent_buffered_messages_total"),
            "commands received": rate("received_buffered_messages_total"),
            "others sent": rate("sent_unbuffered_messages_total"),
            "others received": rate("received_unbuffered_messages_total"),
        }),
        graph("Commands a second", "A refused command changes nothing.", "short", {
            "accepted": rate("accepted_commands_total"),
            "refused": rate("refused_commands_total"),
        }),
    ],
    "Pacer": [
        graph("Time left out", "Wall time that the pacer dropped rather than rush through.", "percentunit", {
            "dropped": rate("catch_up_dropped_seconds_total"),
        }),
        graph("Frame time", "A frame is its ticks, saving and sending. One is due every 16.7 ms.", "s", {
            "median": quantile(0.5, "frame_duration_seconds"),
            "99th percentile": quantile(0.99, "frame_duration_seconds"),
        }),
        graph("Paused or overloaded", "While overloaded, the simulation sheds work such as random ticks.", "none", {
            "paused": level("paused"),
            "overloaded": level("overloaded"),
        }).max(1).decimals(0),
    ],
    "Searches and block ticks": [
        graph("Searches a second", "For harvests, with their outcomes. With diagnostics = true, every kind.", "short", {
            "{{key}}": rate("record_total", 'key=~"yielderSearches|yielder[.].*|diagnostics.*Search.count"'),
        }),
        graph("Harvest lookups a second", "Plants that the searches looked up, and those that they could skip.",
              "short", {
            "made": rate("record_total", 'key="yielderLookups"'),
            "saved": rate("record_total", 'key="yielderLookupsSaved"'),
        }),
        graph("Search time", "Mean for each tick, of finding work and paths. With diagnostics = true, by kind.", "s", {
            "{{part}}{{key}}": per_tick("tick_part_seconds_total", 'part=~"think|paths"')
                + " or " + per_tick("record_seconds_total", 'key=~"diagnostics.*Search.time"'),
        }),
        stacked(graph("Block tick time", "Mean for each tick; a pass runs on every sixth.", "s", {
            "{{part}}": per_tick("tick_part_seconds_total", 'part=~"block.*"'),
        })),
        graph("Block ticks a second", "Scheduled and random changes to tiles.", "short", {
            "queued": rate("record_total", 'key="block.queuedTicks"'),
            "random": rate("record_total", 'key="block.randomTicks"'),
        }),
        graph("Block tick load", "Overload lowers the random ticks for each chunk.", "short", {
            "queued ticks waiting": level("record_level", 'key="block.queuedWaiting"'),
            "active chunks": level("record_level", 'key="block.activeChunks"'),
            "random ticks a chunk": level("record_level", 'key="block.ticksPerChunk"'),
        }),
    ],
    "Saves and the process": [
        graph("Age of the last snapshot", "It should fall back to 0 at every autosave, unless paused.", "s", {
            "age": f"time() - {level('save_last_snapshot_timestamp_seconds')}",
            "autosave interval": level("save_interval_seconds"),
        }, width=6),
        graph("Save failing", "While the save can't be written, the game holds.", "none", {
            "failing": level("save_failing"),
        }, width=6).max(1).decimals(0),
        graph("Size", "The save drops its oldest history at max_save_mb.", "bytes", {
            "save": level("save_size_bytes"),
            "memory": level("process_resident_memory_bytes"),
        }, width=6),
        graph("CPU", "Ticks run on one core, so 100% is the ceiling that matters.", "percentunit", {
            "server": rate("process_cpu_seconds_total"),
        }, width=6),
    ],
}
# fmt: on


def build() -> models.Dashboard:
    servers = (
        dashboard.QueryVariable("server")
        .label("Server")
        .datasource(SOURCE)
        .query("label_values(tickwright_ticks_total, instance)")
        .refresh(models.VariableRefresh.ON_TIME_RANGE_CHANGED)
        .sort(models.VariableSort.ALPHABETICAL_ASC)
    )
    board = (
        dashboard.Dashboard("Tickwright")
        .uid("tickwright")
        .tags(["tickwright"])
        .time("now-15m", "now")
        .refresh("5s")
        .tooltip(models.DashboardCursorSync.CROSSHAIR)
        .with_variable(dashboard.DatasourceVariable("datasource").label("Data source").type("prometheus"))
        .with_variable(servers)
    )
    for title, panels in ROWS.items():
        board.with_row(dashboard.Row(title).id(next(panel_ids)))
        for panel in panels:
            board.with_panel(panel)
    return board.build()


if __name__ == "__main__":
    print(JSONEncoder(sort_keys=True, indent=1).encode(build()))
