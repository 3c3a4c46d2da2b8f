"""A channel with the credentials, deadlines and retries that every call shares."""

import contextlib
import dataclasses
import ipaddress
import os
import re
import time
from collections.abc import Callable, Generator
from pathlib import Path
from typing import Any

import grpc
from google.protobuf.message import DecodeError

from ._api import METHODS, Message, new, optional
from ._errors import Error, InvalidArgument, Unavailable, error_for

FilePath = str | os.PathLike[str]

RETRY_PAUSE_SECONDS = 0.1
_DETAILS = "grpc-status-details-bin"


@dataclasses.dataclass(frozen=True)
class Tls:
    """PEM files for TLS. Without `ca`, gRPC's default authorities are trusted."""

    ca: FilePath | None = None
    client_cert: FilePath | None = None
    client_key: FilePath | None = None
    # The name to expect in the server's certificate, if it is not the address's host.
    server_name: str | None = None


def _is_on(variable: str) -> bool:
    value = os.environ.get(variable, "").lower()
    if value not in ("", "0", "false", "no", "1", "true", "yes"):
        raise InvalidArgument(f"{variable}: {value!r} is neither true nor false")
    return value in ("1", "true", "yes")


def _tls_from_environment() -> Tls | None:
    names = [field.name for field in dataclasses.fields(Tls)]
    tls = Tls(**{name: os.environ.get("KTD_TLS_" + name.upper()) or None for name in names})
    return tls if tls != Tls() or _is_on("KTD_TLS") else None


def _token_from_environment() -> str:
    path = os.environ.get("KTD_TOKEN_FILE")
    return Path(path).read_text("utf-8-sig") if path else os.environ.get("KTD_TOKEN", "")


def _stays_on_this_machine(address: str) -> bool:
    host = address.rpartition(":")[0] or address
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    return host == "localhost" or address.startswith("unix:")


def _open_channel(address: str, tls: Tls | None) -> Any:
    options: list[tuple[str, int | str]] = [
        ("grpc.max_receive_message_length", -1),
        # gRPC's own waits, from 1 s to 2 min, would outlast the retries of a call.
        ("grpc.initial_reconnect_backoff_ms", 100),
        ("grpc.max_reconnect_backoff_ms", 1000),
        # Pings end a call to a server that has vanished. The server allows one every 5 s.
        ("grpc.keepalive_time_ms", 10_000),
        ("grpc.http2.max_pings_without_data", 0),
        # Connection does the retrying, so gRPC need not keep a copy of each request.
        ("grpc.enable_retries", 0),
        # By default each stream of replies starts a thread, which takes longer than a small job.
        ("SingleThreadedUnaryStream", 1),
        ("grpc.enable_http_proxy", int(not _stays_on_this_machine(address))),
    ]
    if tls is None:
        return grpc.insecure_channel(address, options)
    if (tls.client_cert is None) != (tls.client_key is None):
        raise InvalidArgument("give both client_cert and client_key, or neither")
    if tls.server_name:
        options.append(("grpc.ssl_target_name_override", tls.server_name))
    paths = (tls.ca, tls.client_key, tls.client_cert)
    pems = [None if path is None else Path(path).read_bytes() for path in paths]
    return grpc.secure_channel(address, grpc.ssl_channel_credentials(*pems), options)


class Connection:
    """See Client for the arguments. Thread-safe."""

    def __init__(
        self,
        address: str | None,
        token: str | None,
        tls: Tls | None,
        plaintext: bool,
        timeout: float,
        retry_for: float,
    ) -> None:
        self.address = address or os.environ.get("KTD_ADDRESS") or "127.0.0.1:50051"
        token = (_token_from_environment() if token is None else token).strip()
        if tls is None and not plaintext:
            tls = _tls_from_environment()
        if not re.fullmatch("[!-~]*", token):
            raise InvalidArgument("token: must be one word of printable ASCII")
        exposed = token and tls is None and not _stays_on_this_machine(self.address)
        if exposed and not plaintext and not _is_on("KTD_PLAINTEXT"):
            raise InvalidArgument(
                f"the token would travel to {self.address} unencrypted; pass tls=Tls(), or "
                "plaintext=True if the network is trusted"
            )
        self._metadata = (("authorization", "Bearer " + token),) if token else None
        self._timeout = timeout
        self._retry_for = retry_for
        self._channel = _open_channel(self.address, tls)
        self._stubs = {
            name: getattr(self._channel, method.shape)(
                method.path, method.request.SerializeToString, method.response.FromString
            )
            for name, method in METHODS.items()
        }

    def close(self) -> None:
        self._channel.close()

    def call_once(self, method: str, request: Any, timeout: float | None = None) -> Message:
        try:
            return self._stubs[method](request, timeout or self._timeout, self._metadata)
        except grpc.RpcError as error:
            raise self._translate(error) from None

    def call(self, method: str, request: Message) -> Message:
        """For calls that are safe to repeat."""
        return self.retry(lambda timeout: self.call_once(method, request, timeout))

    def stream(
        self, method: str, request: Message, timeout: float | None = None
    ) -> Generator[Message, None, None]:
        replies = self._stubs[method](request, timeout or self._timeout, self._metadata)
        try:
            yield from replies
        except grpc.RpcError as error:
            raise self._translate(error) from None
        finally:
            replies.cancel()

    def retry(self, attempt: Callable[[float], Any]) -> Any:
        """Repeats `attempt` for a while if the server is unavailable, all within one deadline.

        Each attempt is given the seconds that are left.
        """
        deadline = time.monotonic() + self._timeout
        try:
            return attempt(self._timeout)
        except Unavailable as error:
            failure = error
        give_up = min(deadline - RETRY_PAUSE_SECONDS, time.monotonic() + self._retry_for)
        while time.monotonic() < give_up:
            time.sleep(RETRY_PAUSE_SECONDS)
            try:
                return attempt(deadline - time.monotonic())
            except Unavailable as error:
                failure = error
            except Error as error:
                if error.code != "DEADLINE_EXCEEDED":
                    raise
                message = f"{error.message}; before that, {failure.message}"
                raise Error(message, error.code) from None
        raise failure

    def _translate(self, error: Any) -> Error:
        code, message = error.code().name, error.details()
        # We cancel no call that we wait for. gRPC cancels one that reaches a server as it stops.
        if code in ("UNAVAILABLE", "CANCELLED"):
            code, message = "UNAVAILABLE", f"the server at {self.address} is unavailable: {message}"
        details = new("ErrorStatus")
        with contextlib.suppress(DecodeError):
            details.ParseFromString(dict(error.trailing_metadata() or ()).get(_DETAILS, b""))
        return error_for(code, message, optional(details, "row"))
