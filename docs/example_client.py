"""Ask a station, or a pool of them, to verify a signature. Needs only paho-mqtt.

python example_client.py STATION_OR_POOL PROBE SPECIMEN... [--host H] [--port N]
"""

import argparse
import base64
import json
import queue
import socket
import uuid
from pathlib import Path

import paho.mqtt.client as mqtt
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties

parser = argparse.ArgumentParser()
parser.add_argument("station")
parser.add_argument("probe", type=Path)
parser.add_argument("specimens", type=Path, nargs="+")
parser.add_argument("--host", default="127.0.0.1")
parser.add_argument("--port", type=int, default=1883)
parser.add_argument("--patience", type=float, default=5, help="seconds before the request is sent again")
arguments = parser.parse_args()

request = {
    "id": str(uuid.uuid4()),
    "image": base64.b64encode(arguments.probe.read_bytes()).decode(),
    "references": [base64.b64encode(path.read_bytes()).decode() for path in arguments.specimens],
}
properties = Properties(PacketTypes.PUBLISH)
properties.ResponseTopic = f"replies/teller-system/{request['id']}"
replies = queue.SimpleQueue()

client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2, protocol=mqtt.MQTTv5)
# Off loopback, add: client.tls_set("ca.pem", "teller-system.pem", "teller-system.key")
client.on_socket_open = lambda _client, _data, link: link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
client.on_connect = lambda *_: client.subscribe(properties.ResponseTopic, qos=1)
client.on_message = lambda _client, _data, message: replies.put(json.loads(message.payload))
client.connect(arguments.host, arguments.port)
client.subscribe(properties.ResponseTopic, qos=1)  # before the request, so that no reply is missed
client.loop_start()

# The id stays the same, so a station that has already answered gives its first result again.
for _attempt in range(5):
    client.publish(f"sigstation/v1/{arguments.station}/request/verify", json.dumps(request), 1, properties=properties)
    try:
        reply = replies.get(timeout=arguments.patience)
        break
    except queue.Empty:
        continue
else:
    raise SystemExit("No station answered. Check the signature by eye.")

client.disconnect()
if reply["status"] == "error":
    raise SystemExit(f"{reply['error']['code']}: {reply['error']['message']}")
print(reply["result"]["outcome"], *reply["result"]["reasons"])
