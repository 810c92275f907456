"""A Schema Registry with the two look-ups that a reader needs, written from its API reference."""

import json
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO
from threading import Thread

import fastavro

TURBINE = {"type": "record", "name": "Turbine", "fields": [{"name": "id", "type": "int"}]}
SCADA = {
    "type": "record",
    "name": "Scada",
    "fields": [
        {"name": "turbine", "type": "Turbine"},
        {"name": "ts", "type": {"type": "long", "logicalType": "timestamp-millis"}},
        {
            "name": "p",
            "type": [
                "null",
                {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2},
            ],
        },
        {"name": "notes", "type": {"type": "array", "items": "string"}, "default": []},
    ],
}
AVRO, JSON, AVRO_KEY = 1, 2, 3
_PAGES = {
    f"/schemas/ids/{AVRO}": {
        "schema": json.dumps(SCADA),
        "references": [{"name": "Turbine", "subject": "turbine", "version": 1}],
    },
    f"/schemas/ids/{JSON}": {"schema": '{"type": "object"}', "schemaType": "JSON"},
    f"/schemas/ids/{AVRO_KEY}": {"schema": '"string"'},
    "/subjects/turbine/versions/1": {
        "subject": "turbine",
        "id": 9,
        "version": 1,
        "schema": json.dumps(TURBINE),
    },
}
_NAMED = {}
fastavro.parse_schema(TURBINE, _NAMED)
_SCHEMAS = {AVRO: fastavro.parse_schema(SCADA, _NAMED), AVRO_KEY: "string"}


def framed(schema_id, value):
    """As Confluent's serializers write it."""
    data = BytesIO()
    if schema_id in _SCHEMAS:
        fastavro.schemaless_writer(data, _SCHEMAS[schema_id], value)
    else:
        data.write(json.dumps(value).encode())
    return b"\0" + schema_id.to_bytes(4) + data.getvalue()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        page, login = _PAGES.get(self.path.partition("?")[0]), self.server.login
        if self.server.failing:
            status, page = 500, {"error_code": 50001, "message": "Error in the backend data store"}
        elif login and self.headers["Authorization"] != f"Basic {b64encode(login).decode()}":
            status, page = 401, {"error_code": 401, "message": "Unauthorized"}
        elif page is None:
            status, page = 404, {"error_code": 40403, "message": "Schema not found"}
        else:
            status = 200
        self.send_response(status)
        self.send_header("Content-Type", "application/vnd.schemaregistry.v1+json")
        self.end_headers()
        self.wfile.write(json.dumps(page).encode())

    def log_message(self, *_):
        pass


class Registry(ThreadingHTTPServer):
    failing, login = False, None

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def server_close(self):
        self.shutdown()
        super().server_close()
