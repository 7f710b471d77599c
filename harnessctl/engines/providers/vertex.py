"""The `vertex` engine: Claude on Google Cloud's Vertex AI."""

from typing import Any

from harnessctl.engines.endpoints import api_key, variable
from harnessctl.engines.providers.sdk import SdkEngine, require_key_or_extra, require_variable
from harnessctl.records.models import ModelChoice

_PROJECT = ("ANTHROPIC_VERTEX_PROJECT_ID", "GOOGLE_CLOUD_PROJECT")
_REGION = "CLOUD_ML_REGION"


class VertexEngine(SdkEngine):
    key_variables = ("CLOUDSDK_AUTH_ACCESS_TOKEN",)
    web_tools = ("web_search",)

    def server(self, choice: ModelChoice) -> str:
        return variable("ANTHROPIC_VERTEX_BASE_URL")

    def require_access(self, choice: ModelChoice) -> None:
        require_key_or_extra(choice, "google.auth", *self.key_variables)
        require_variable(*_PROJECT)
        # No default: where code may be sent is the team's decision.
        require_variable(_REGION)

    def client(self, choice: ModelChoice) -> Any:
        from anthropic import AnthropicVertex

        return AnthropicVertex(
            region=variable(_REGION),
            project_id=variable(*_PROJECT),
            access_token=api_key(choice) or None,
            base_url=self.server(choice) or None,
            max_retries=0,
        )


ENGINE = VertexEngine()
