"""A TCP relay on loopback in front of a game port, for tests that cut or stall a link, or need a prefix or address."""

import contextlib
import socket
import socketserver
import threading


class Relay(socketserver.ThreadingTCPServer):
    """Use it in `with`. It takes `prefix` off each request's path, and `requests` has the lines as they arrived.

    The server sees `source` as the address of its visitors, which a browser can't choose by itself.
    """

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, port, prefix="/", source="127.0.0.1"):
        super().__init__(("127.0.0.1", 0), None)
        self.port = self.server_address[1]
        self.requests = []
        self.downstream = threading.Event()
        """While it is cleared, nothing reaches the clients."""
        self.downstream.set()
        self._target = ("127.0.0.1", port)
        self._source = (source, 0)
        self._prefix = prefix.encode()
        self._sockets = set()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.cut()
        self.server_close()

    def cut(self):
        """Drop every connection, with whatever is held back."""
        for each in list(self._sockets):
            _shut(each)
        self.downstream.set()

    def finish_request(self, client, _address):
        with contextlib.suppress(OSError), socket.create_connection(self._target, None, self._source) as server:
            for each in client, server:
                each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._sockets |= {client, server}
            threading.Thread(target=_copy, args=(server, client, self._hold), daemon=True).start()
            _copy(client, server, self._strip_prefix)
            self._sockets -= {client, server}

    def _hold(self, data):
        self.downstream.wait()
        return data

    def _strip_prefix(self, data):
        if not data.startswith((b"GET ", b"HEAD ")):
            return data
        self.requests.append(data.partition(b"\r\n")[0].decode())
        return data.replace(b" " + self._prefix, b" /", 1)


def _copy(source, target, change):
    with contextlib.suppress(OSError):
        while data := source.recv(2**16):
            target.sendall(change(data))
    _shut(target)


def _shut(each):
    with contextlib.suppress(OSError):
        each.shutdown(socket.SHUT_RDWR)
