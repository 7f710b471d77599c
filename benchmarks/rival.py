"""PR-Agent's `review` of the same change, through its local git provider and the same model server."""

from benchmarks.measuring import measure, require
from harnessctl.records.models import DEFAULT_MODEL

_TOKENIZERS = "lib/*/site-packages/litellm/litellm_core_utils/tokenizers"
_MARK = "The scripted reviewer found this"
_REVIEW = f"""\
```yaml
review:
  estimated_effort_to_review_[1-5]: 2
  relevant_tests: "No"
  key_issues_to_review: []
  security_concerns: "{_MARK}"
```"""


def pr_agent_name(environment):
    found = next(environment.glob("lib/*/site-packages/pr_agent-*.dist-info"), None)
    require(found, f"pr-agent is not installed in {environment}")
    return f"PR-Agent {found.stem.partition('-')[2]}"


def reply_to_either(seen):
    return _REVIEW if "PR-Reviewer" in seen.system else None


def pr_agent_review(environment, project, server):
    """`environment` is the virtual environment that has it."""
    review = project.root.parent / "pr-agent-review.md"
    review.unlink(missing_ok=True)
    settings = {
        "CONFIG__GIT_PROVIDER": "local",
        "CONFIG__MODEL": f"anthropic/{DEFAULT_MODEL}",
        "CONFIG__FALLBACK_MODELS": "[]",
        "CONFIG__CUSTOM_MODEL_MAX_TOKENS": "200000",
        "CONFIG__LOG_LEVEL": "WARNING",
        "LOCAL__REVIEW_PATH": str(review),
        "ANTHROPIC__KEY": server.env["ANTHROPIC_API_KEY"],
        "ANTHROPIC_API_BASE": server.url,
        # It would download its tokenizer, of which LiteLLM ships a copy.
        "TIKTOKEN_CACHE_DIR": str(next(environment.glob(_TOKENIZERS))),
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
        # Any other look-up is refused at once by the loopback server, and never leaves the machine.
        "HTTPS_PROXY": server.url,
        "HTTP_PROXY": server.url,
        "NO_PROXY": "127.0.0.1",
    }
    server.reset()
    run = measure([environment / "bin/pr-agent", "--pr_url", "main", "review"], project.root, settings)
    # It exits 0 after a failure too.
    finished = len(server.requests) == 1 and review.is_file() and _MARK in review.read_text()
    require(finished, f"PR-Agent wrote no review:\n{run.out[-2000:]}\n{run.err[-2000:]}")
    return run
