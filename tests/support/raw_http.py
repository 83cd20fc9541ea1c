"""Requests written to a socket by hand, which can stall or lie as no HTTP library would."""

import http.client
import json
import socket
from urllib.parse import urlsplit

UPLOAD = "/api/v1/identifications"
MULTIPART = {"Content-Type": "multipart/form-data; boundary=edge"}
PART = b'--edge\r\nContent-Disposition: form-data; name="photo"; filename="a.jpg"\r\n\r\n'
END = b"\r\n--edge--\r\n"


class RawRequest:
    def __init__(self, client, method=None, path=None, headers=None):
        """With no method, only connects."""
        origin = urlsplit(client.origin)
        self.socket = socket.create_connection((origin.hostname, origin.port), timeout=90)
        if method:
            fields = {"Host": origin.netloc, **client.headers, **(headers or {})}
            lines = [f"{method} {path} HTTP/1.1", *(f"{k}: {v}" for k, v in fields.items())]
            self.send("\r\n".join([*lines, "", ""]).encode())

    def send(self, data):
        self.socket.sendall(data)
        return self

    def send_chunk(self, data):
        return self.send(b"%x\r\n%s\r\n" % (len(data), data))

    def reply(self):
        """Its status and its JSON."""
        with http.client.HTTPResponse(self.socket) as response:
            response.begin()
            return response.status, json.loads(response.read())

    def close(self):
        self.socket.close()


def upload(client, length=None, path=UPLOAD):
    """The start of a photo's upload: of a declared length, or else chunked."""
    framing = {"Content-Length": length} if length else {"Transfer-Encoding": "chunked"}
    request = RawRequest(client, "POST", path, MULTIPART | framing)
    return request.send(PART) if length else request.send_chunk(PART)


def length_of(photo):
    return len(PART) + len(photo) + len(END)


def claiming_pixels(jpeg, width, height):
    """A JPEG whose header gives another size."""
    at = jpeg.index(b"\xff\xc0") + 5
    return jpeg[:at] + height.to_bytes(2) + width.to_bytes(2) + jpeg[at + 4 :]
