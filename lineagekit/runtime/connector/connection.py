"""The workflow's server, for our own client: the SDK's does not retry a 429 or 503, and hides some errors."""

import os
import ssl
from pathlib import Path
from typing import Any

from lineagekit.export.catalogs.openmetadata.client import OpenMetadataCatalog
from lineagekit.runtime.connector.options import ConnectorOptions


def workflow_catalog(metadata: Any, options: ConnectorOptions) -> OpenMetadataCatalog:
    """`metadata` is the SDK's client, which has already read any secret from its file or secrets manager."""
    settings = metadata.client.config
    token, _ = settings.auth_token()
    # An extra header may repeat the token, as `%(Authorization)s`.
    repeatable = {"Authorization": f"Bearer {token}"}
    return OpenMetadataCatalog(
        settings.base_url,
        token=token,
        headers={name: value % repeatable for name, value in (settings.extra_headers or {}).items()},
        tls=_tls(settings.verify) if settings.base_url.lower().startswith("https:") else None,
        timeout=options.timeout,
        jobs=options.jobs,
        storage_service=options.storage_service,
    )


def _tls(verify: str | bool | None) -> ssl.SSLContext | None:
    """What the SDK's client trusts. `verify` is a CA's file or folder, or False for `verifySSL: ignore`."""
    if verify is False:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        return context
    trusted = verify or os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("CURL_CA_BUNDLE")
    if not isinstance(trusted, str) or not trusted:
        return None
    if Path(trusted).is_dir():
        return ssl.create_default_context(capath=trusted)
    return ssl.create_default_context(cafile=trusted)
