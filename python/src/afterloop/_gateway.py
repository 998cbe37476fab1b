"""One HTTP exchange with the gateway."""

import ipaddress
import json
import ssl
from collections.abc import Mapping

import httpx

from ._errors import AfterloopError, Outage, foreign_answer
from ._failures import failure_of
from ._local_token import LOCAL_ADDRESS, find_local_token
from ._settings import Settings

MAX_ANSWER_BYTES = 4 * 1024 * 1024
# An agent pauses between reads for far longer than httpx's 5 seconds. The gateway's own limit is 72.
KEEP_ALIVE_SECONDS = 60


class Gateway:
    """Sets no timeout: httpx's are per socket operation, so callers bound the whole exchange."""

    def __init__(self, settings: Settings) -> None:
        self._token = settings.token
        self._project = {"project": settings.project} if settings.project else {}
        headers = {"accept": "application/json", "accept-encoding": "identity"}
        if settings.token:
            headers["authorization"] = f"Bearer {settings.token}"
        try:
            self._http = httpx.AsyncClient(
                base_url=settings.url,
                headers=headers,
                timeout=None,
                follow_redirects=False,
                limits=httpx.Limits(keepalive_expiry=KEEP_ALIVE_SECONDS),
                verify=_ssl_context(settings.url),
                # A proxy's loopback is not this machine's.
                trust_env=not _is_loopback(settings.url.host),
            )
        except (OSError, ValueError, ImportError, httpx.InvalidURL) as error:
            raise AfterloopError(
                "INVALID_SETTINGS", f"check SSL_CERT_FILE and the proxy variables ({type(error).__name__})"
            ) from None

    async def ask(
        self,
        method: str,
        path: str,
        query: Mapping[str, str],
        body: bytes | None,
        *,
        takes_fallback: bool = True,
    ) -> object:
        """The JSON of a 200, or None if it is no JSON. Any other outcome raises an `AfterloopError`.

        A fallback is an answer that the server gave without its store.
        """
        headers = {} if body is None else {"content-type": "application/json"}
        url = httpx.URL(path)
        if not self._token and (local_token := find_local_token(self._http.base_url)):
            headers["authorization"] = f"Bearer {local_token}"
            url = self._http.base_url.copy_with(host=LOCAL_ADDRESS).join(path.lstrip("/"))
        try:
            async with self._http.stream(
                method, url, params={**self._project, **query}, content=body, headers=headers
            ) as response:
                answer = await _json_of(response)
        except (httpx.HTTPError, OSError) as error:
            # A protocol error quotes what the server sent, which may be an echo of the token.
            detail = "" if isinstance(error, httpx.ProtocolError) else self._redact(str(error))
            reason = f"cannot reach {self._http.base_url}: {detail or type(error).__name__}"
            raise Outage("SERVER_UNAVAILABLE", reason) from None
        if response.status_code != 200:
            raise failure_of(response, answer, self._redact)
        if not takes_fallback and "afterloop-fallback" in response.headers:
            raise Outage("STORE_UNAVAILABLE", "the server cannot read its store")
        return answer

    async def close(self) -> None:
        await self._http.aclose()

    def _redact(self, text: str) -> str:
        return text.replace(self._token, "[redacted]") if self._token else text


async def _json_of(response: httpx.Response) -> object:
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > MAX_ANSWER_BYTES:
            raise foreign_answer()
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        return None


def _ssl_context(url: httpx.URL) -> ssl.SSLContext:
    """Loading the trusted certificates is slow, and plain HTTP needs none."""
    return httpx.create_ssl_context() if url.scheme == "https" else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
