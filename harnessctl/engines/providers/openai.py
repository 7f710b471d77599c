"""The `openai` engine: OpenAI's Responses API, or any server that speaks chat completions."""

import re

from harnessctl.engines.endpoints import Engine, api_key, no_credentials, variable
from harnessctl.engines.failures import Failure
from harnessctl.engines.transport import Transport
from harnessctl.records.models import SERVERS_MODEL, ModelChoice

_URL = "https://api.openai.com/v1"
_IS_OPENAI = re.compile(r"https://(\w+\.)?api\.openai\.com(/|$)")


class OpenAIEngine(Engine):
    key_variables = ("OPENAI_API_KEY",)
    look_ups_in_reply = True

    def server(self, choice: ModelChoice) -> str:
        return (choice.base_url or variable("OPENAI_BASE_URL") or _URL).rstrip("/")

    def key_variable(self, choice: ModelChoice) -> str:
        return choice.api_key_env or self.key_variables[0]

    def require_access(self, choice: ModelChoice) -> None:
        is_openai = _IS_OPENAI.match(self.server(choice))
        if not api_key(choice) and (is_openai or choice.api_key_env):
            raise no_credentials(choice, otherwise="OPENAI_BASE_URL for your own server")
        if is_openai and choice.model == SERVERS_MODEL:
            raise Failure("configuration", "does not exist at OpenAI", "Name a model with --model.")

    def connect(self, choice: ModelChoice) -> Transport:
        from harnessctl.engines.providers.chat_api import ChatTransport
        from harnessctl.engines.providers.responses_api import ResponsesTransport

        # OpenAI's reasoning models take tools only through Responses, which few other servers have.
        usual = "responses" if _IS_OPENAI.match(self.server(choice)) else "chat"
        kind = ResponsesTransport if (choice.openai_api or usual) == "responses" else ChatTransport
        return kind(self.server(choice), api_key(choice))


ENGINE = OpenAIEngine()
