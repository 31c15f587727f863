"""What both ends of a game agree on: state, rules, messages, records and pacing."""
