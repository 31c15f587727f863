"""The stream of records, and what reads it: subscribers, summaries, Prometheus and the analyzer."""
