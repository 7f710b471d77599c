"""JSON over HTTP, with the paging and the rate limits that GitHub and GitLab share."""

import time
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from harnessctl.forges.interface import ForgeError

if TYPE_CHECKING:
    from httpx2 import Response

PAUSE_SECONDS = 1.0
_ATTEMPTS = 3
_LONGEST_WAIT_SECONDS = 60
_MOST_PAGES = 100
_REMEDIES = {401: "Check the token.", 403: "Check the token's permissions.", 404: "Check the token's access."}


class Rest:
    def __init__(self, url: str, headers: Mapping[str, str]) -> None:
        # Slow to import, and every command reads the table of services.
        import httpx2

        self._failures = (httpx2.HTTPError, httpx2.InvalidURL)
        self._url = url.rstrip("/")
        self._client = httpx2.Client(headers=dict(headers), timeout=30)

    def call(self, method: str, path: str, body: object = None, **query: str | int) -> Any:
        return _json(self._send(method, path, body, query))

    def pages(self, path: str, **query: str | int) -> list[Any]:
        return [item for page in self.each_page(path, **query) for item in page]

    def each_page(self, path: str, **query: str | int) -> Iterator[list[Any]]:
        """Pages are asked for by number, so that a link in a reply cannot send the token elsewhere."""
        for page in range(1, _MOST_PAGES + 1):
            response = self._send("GET", path, None, {**query, "per_page": 100, "page": page})
            found = _json(response)
            if not (isinstance(found, list) and all(isinstance(item, dict) for item in found)):
                raise ForgeError(f"GET {path} did not answer with a list")
            yield found
            if "next" not in response.links:
                return
        raise ForgeError(f"GET {path} has over {_MOST_PAGES} pages", "Open a new pull request.")

    def _send(self, method: str, path: str, body: object, query: Mapping[str, str | int]) -> "Response":
        url = path if "://" in path else self._url + path
        for attempt in range(1, _ATTEMPTS + 1):
            # A POST that failed may have taken effect all the same, and a second would make a duplicate.
            wait = None if method == "POST" else PAUSE_SECONDS * attempt
            try:
                response = self._client.request(method, url, json=body, params=dict(query))
            except self._failures as error:
                failure = ForgeError(f"{method} {path} failed: {type(error).__name__}", "Run the job again.")
            else:
                status = response.status_code
                if response.is_success:
                    return response
                limited = _rate_limit_wait(response)
                # GitHub also says 403 for a rate limit, which must not be taken for a lack of access.
                status = status if limited is None else 429
                remedy = _REMEDIES.get(status, "Run the job again.")
                failure = ForgeError(f"{method} {path} was answered with {status}", remedy, status)
                wait = wait if status >= 500 else limited
            if wait is None or wait > _LONGEST_WAIT_SECONDS or attempt == _ATTEMPTS:
                break
            time.sleep(wait)
        raise failure


def _rate_limit_wait(response: "Response") -> float | None:
    if response.status_code not in (403, 429):
        return None
    after, reset = (response.headers.get(name, "") for name in ("retry-after", "x-ratelimit-reset"))
    if after.isdecimal():
        return int(after)
    if reset.isdecimal() and response.headers.get("x-ratelimit-remaining") == "0":
        return max(int(reset) - time.time(), 0)
    # GitHub's secondary limit may show in the message alone.
    is_limited = response.status_code == 429 or "rate limit" in response.text.lower()
    return _LONGEST_WAIT_SECONDS if is_limited else None


def _json(response: "Response") -> Any:
    try:
        return response.json() if response.content else None
    except ValueError as error:
        raise ForgeError(f"{response.url.path} did not answer with JSON", "Check the API's URL.") from error
