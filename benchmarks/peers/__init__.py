"""The servers that `fanout` measures Tickwright against. Each sends 60 small messages a second and reads acks."""
