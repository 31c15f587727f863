"""The monitor port, which faces the host: health, status, metrics, the stream and the analyzer."""
