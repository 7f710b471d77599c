"""The `foundry` engine: Claude on Microsoft Foundry."""

from importlib import import_module
from typing import Any

from harnessctl.engines.endpoints import api_key, variable
from harnessctl.engines.providers.sdk import SdkEngine, require_key_or_extra, require_variable
from harnessctl.records.models import ModelChoice

_RESOURCE, _URL = "ANTHROPIC_FOUNDRY_RESOURCE", "ANTHROPIC_FOUNDRY_BASE_URL"
_SCOPE = "https://ai.azure.com/.default"


class FoundryEngine(SdkEngine):
    key_variables = ("ANTHROPIC_FOUNDRY_API_KEY",)
    web_tools = ("web_search", "web_fetch")

    def server(self, choice: ModelChoice) -> str:
        return variable(_URL) or f"https://{variable(_RESOURCE)}.services.ai.azure.com/anthropic/"

    def require_access(self, choice: ModelChoice) -> None:
        require_key_or_extra(choice, "azure.identity", *self.key_variables)
        require_variable(_RESOURCE, _URL)

    def client(self, choice: ModelChoice) -> Any:
        from anthropic import AnthropicFoundry

        if key := api_key(choice):
            return AnthropicFoundry(api_key=key, base_url=self.server(choice), max_retries=0)
        identity = import_module("azure.identity")
        tokens = identity.get_bearer_token_provider(identity.DefaultAzureCredential(), _SCOPE)
        return AnthropicFoundry(azure_ad_token_provider=tokens, base_url=self.server(choice), max_retries=0)


ENGINE = FoundryEngine()
