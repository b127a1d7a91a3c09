"""A small API on loopback with its own description, for the editor's tests."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

TOKEN = "open-sesame-7"
DESCRIPTION = """
openapi: 3.0.3
info: {title: Kitchen shop, version: "1.4"}
servers: [{url: /v1}]
paths:
  /products/{product}:
    get:
      tags: [Catalogue]
      summary: Look up a product
      parameters:
        - {name: product, in: path, required: true, schema: {type: string}}
        - {name: currency, in: query, required: true, schema: {enum: [EUR, GBP]}}
        - {name: X-Trace, in: header, schema: {type: string}}
      responses: {200: {content: {application/json: {schema: {$ref: "#/components/schemas/Product"}}}}}
  /quotes:
    post:
      tags: [Sales]
      summary: Ask for a quote
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [product, price]
              properties: {product: {type: string}, price: {type: number}, note: {type: string}}
      responses: {201: {description: The quote}}
components:
  schemas:
    Product:
      properties:
        title: {type: string, description: What the shop calls it}
        stock: {type: array, items: {properties: {shop: {type: string}, count: {type: integer}}}}
        successor: {$ref: "#/components/schemas/Product"}
"""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = urlsplit(self.path).path
        if path == "/openapi.yaml":
            return self._answer(200, DESCRIPTION)
        if path == "/v1":
            return self._answer(404 if self.headers["Authorization"] == f"Bearer {TOKEN}" else 401, "{}")
        self.server.calls.append(self.path)
        product = unquote(path.rpartition("/")[2])
        if product == self.server.stalls_at:
            self.server.stalled.set()
            return self.server.released.wait(60)
        stock = [{"shop": "Ely", "count": len(product)}, {"shop": "Rye", "count": 0}]
        status = 400 if product == self.server.fails_at else 200
        return self._answer(status, json.dumps({"title": product.upper(), "stock": stock}))

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.server.calls.append(body)
        given = json.dumps(self.headers["Authorization"])
        self._answer(201 if TOKEN in given else 401, f'{{"quote": {body}, "signed": {given}}}')

    def _answer(self, status, text):
        self.send_response(status)
        self.send_header("Content-Length", str(len(text.encode())))
        with suppress(ConnectionError):
            self.end_headers()
            self.wfile.write(text.encode())

    def log_message(self, *line):
        pass


@contextmanager
def shop_api():
    """`calls` has each GET's path and each POST's body. `fails_at` and `stalls_at` can name a product."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.host = f"127.0.0.1:{server.server_port}"
        server.url = f"http://{server.host}"
        server.calls, server.fails_at, server.stalls_at = [], None, None
        server.stalled, server.released = threading.Event(), threading.Event()
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.released.set()
            server.shutdown()
