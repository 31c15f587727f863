"""The monitor port, which faces the host: health, status, metrics, the stream and the analyzer."""

from tickwright_server.monitor.monitor import Monitor
from tickwright_server.monitor.settings import MonitorSettings

__all__ = ["Monitor", "MonitorSettings"]
