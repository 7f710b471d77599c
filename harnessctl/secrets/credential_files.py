"""Files that exist to hold secrets."""

import re

_CREDENTIALS = re.compile(
    r"""(?:^|/)(?:
        \.env(?:[.-][^/]*)? | [^/]+\.env | [._]netrc | \.npmrc | \.pypirc | \.pgpass | \.htpasswd
      | \.git-credentials | \.dockercfg | \.docker/config\.json | \.kube/config | kubeconfig | \.s3cfg
      | \.vault-token | id_(?:rsa|dsa|ecdsa|ed25519)(?:_sk)?
      | \.?credentials(?:\.(?:json|ya?ml|toml|ini|csv))?
      | \.?secrets\.(?:json|toml) | (?:client_secret|service[-_]account)[^/]*\.json
      | [^/]+\.(?:pem|key|p8|p12|pfx|jks|keystore|ppk|kdbx|tfstate|tfstate\.backup)
    )\Z""",
    re.VERBOSE | re.IGNORECASE,
)
_TEMPLATE = re.compile(r"(?:^|[._-])(?:example|sample|template|dist)(?:\.env)?\Z", re.IGNORECASE)
_PROGRAM = re.compile(r"\.(?:[cm]?[jt]sx?|py|rb|php|go|rs|java|kts?|cs|swift|dart|exs?|lua)\Z", re.IGNORECASE)


def is_credential_file(path: str) -> bool:
    """A program or a template with such a name is not one."""
    return bool(_CREDENTIALS.search(path)) and not (_PROGRAM.search(path) or _TEMPLATE.search(path))
