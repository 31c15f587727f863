"""TLS for both ends."""

import asyncio
import contextlib
import logging
import re
import ssl
from pathlib import Path
from typing import NamedTuple

from tickwright_proto.errors import TransportError

RENEWAL_CHECK_SECONDS = 2.0
_MAX_FILE_BYTES = 2**20
_FIRST_CERTIFICATE = re.compile(rb"-----BEGIN CERTIFICATE-----[\w\s+/=]+-----END CERTIFICATE-----")
_OUT_OF_DATE = {9: "isn't valid yet", 10: "has expired"}
"""By OpenSSL's codes."""

log = logging.getLogger("tickwright.transport")


class Certificate(NamedTuple):
    """What a port presents, and the files that it came from."""

    context: ssl.SSLContext
    files: tuple[str, str]
    contents: list[bytes]

    @classmethod
    def load(cls, certificate: str, key: str) -> "Certificate":
        contents = [_read(path) for path in (certificate, key) if path]
        return cls(server_context(certificate, key), (certificate, key), contents)

    def successor(self, certificate: str, key: str) -> "Certificate":
        """What these files hold now, which may be this one. Raises TransportError if it can't be served."""
        if (certificate, key) == self.files and [_read(path) for path in self.files if path] == self.contents:
            return self
        loaded = self.load(certificate, key)
        if problem := _date_problem(loaded):
            raise TransportError(f"The TLS certificate in {certificate} {problem}.")
        return loaded


class ServedCertificate:
    """Follows its files, so that a renewal needs nobody. Connections that are open keep the one that they got."""

    def __init__(self, current: Certificate) -> None:
        self.current = current

    async def follow(self) -> None:
        last_problem = reported = None
        while True:
            await asyncio.sleep(RENEWAL_CHECK_SECONDS)
            served = self.current
            try:
                found = await asyncio.to_thread(served.successor, *served.files)
            except TransportError as error:
                # Only the second time, since a renewal writes its two files one after the other.
                if str(error) == last_problem != reported:
                    log.warning("%s The earlier certificate is still served.", error)
                    reported = last_problem
                last_problem = str(error)
                continue
            last_problem = reported = None
            if found is not served and self.current is served:
                self.current = found
                log.info("Serving the new TLS certificate in %s.", found.files[0])


def _date_problem(certificate: Certificate) -> str | None:
    """The standard library reads no certificate's dates, so a client that trusts this one is shown it, in memory."""
    if not (leaf := _FIRST_CERTIFICATE.search(certificate.contents[0])):
        return None
    trusting = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    trusting.check_hostname = False
    trusting.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    to_client, to_server = ssl.MemoryBIO(), ssl.MemoryBIO()
    try:
        trusting.load_verify_locations(cadata=leaf[0].decode())
        client = trusting.wrap_bio(to_client, to_server)
        for end in (client, certificate.context.wrap_bio(to_server, to_client, server_side=True), client):
            with contextlib.suppress(ssl.SSLWantReadError):
                end.do_handshake()
    except ssl.SSLError as error:
        return _OUT_OF_DATE.get(getattr(error, "verify_code", 0))
    return None


def server_context(certificate: str, key: str) -> ssl.SSLContext:
    def refuse_passphrase() -> str:
        # Without this, OpenSSL would wait for one on the terminal.
        raise TransportError(f"The TLS key in {key or certificate} has a passphrase; give one without.")

    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    for path in filter(None, (certificate, key)):
        _read(path)
    try:
        context.load_cert_chain(certificate, key or None, refuse_passphrase)
    except OSError as error:
        if getattr(error, "reason", None) == "KEY_VALUES_MISMATCH":
            raise TransportError(f"The TLS key doesn't belong to the certificate in {certificate}.") from error
        files = f"{certificate} and {key}" if key else certificate
        raise TransportError(f"There is no usable PEM certificate with its key in {files}.") from error
    return context


def client_context(ca_file: str | Path | None) -> ssl.SSLContext:
    """Trusts the authorities in `ca_file`, or else the system's."""
    if ca_file:
        _read(ca_file)
    try:
        return ssl.create_default_context(cafile=ca_file)
    except ssl.SSLError as error:
        raise TransportError(f"There is no PEM certificate in {ca_file}.") from error


def _read(path: str | Path) -> bytes:
    # OpenSSL's own error doesn't say which file it missed.
    try:
        with Path(path).open("rb") as file:
            return file.read(_MAX_FILE_BYTES)
    except OSError as error:
        raise TransportError(f"The TLS file {path} can't be read: {error.strerror}.") from error
