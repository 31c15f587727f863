"""A part of deploy/check: has the server on this machine run its first tick again, as the page's button does."""

import json
import sys
from pathlib import Path

from websockets.sync.client import connect

address, token_file = sys.argv[1:]
with connect(f"ws://{address}/rerun", proxy=None, max_size=None) as socket:
    socket.send(json.dumps({"token": Path(token_file).read_text().strip(), "job": {"type": "explain", "tick": 1}}))
    answers = [json.loads(answer) for answer in socket]
if answers[-1]["type"] != "explained" or answers[-1]["cause"] == "unknown":
    sys.exit(f"The rerun failed: {answers[-1].get('text') or answers[-1]['notes']}")
if any(answer.get("text") == "Compiling the rules" for answer in answers):
    sys.exit("The rerun compiled the kernels again.")
