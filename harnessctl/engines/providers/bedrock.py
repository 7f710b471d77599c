"""The `bedrock` engine: Claude on Amazon Bedrock."""

import re
from typing import Any

from harnessctl.engines.endpoints import variable
from harnessctl.engines.failures import Failure
from harnessctl.engines.providers.sdk import SdkEngine, is_installed, require_key_or_extra
from harnessctl.records.models import ModelChoice

# Bedrock's Messages endpoint takes these. An inference profile, a versioned id or an ARN needs InvokeModel.
_PLAIN_ID = re.compile(r"(anthropic\.)?claude-(?!.*-v\d)[\w-]+")


class BedrockEngine(SdkEngine):
    key_variables = ("AWS_BEARER_TOKEN_BEDROCK", "ANTHROPIC_AWS_API_KEY")

    def server(self, choice: ModelChoice) -> str:
        is_plain = _PLAIN_ID.fullmatch(choice.model)
        return variable("ANTHROPIC_BEDROCK_MANTLE_BASE_URL" if is_plain else "ANTHROPIC_BEDROCK_BASE_URL")

    def require_access(self, choice: ModelChoice) -> None:
        require_key_or_extra(choice, "boto3", *self.key_variables)
        if not (_PLAIN_ID.fullmatch(choice.model) or is_installed("botocore")):
            raise Failure("configuration", "needs AWS's library", "Install harnessctl[bedrock].")

    def model_id(self, choice: ModelChoice) -> str:
        return f"anthropic.{choice.model}" if choice.model.startswith("claude-") else choice.model

    def client(self, choice: ModelChoice) -> Any:
        from anthropic import AnthropicBedrock, AnthropicBedrockMantle

        kind = AnthropicBedrockMantle if _PLAIN_ID.fullmatch(choice.model) else AnthropicBedrock
        key = variable(*self.key_variables)
        return kind(api_key=key or None, base_url=self.server(choice) or None, max_retries=0)


ENGINE = BedrockEngine()
