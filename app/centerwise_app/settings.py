"""What an administrator can set, each through a `CENTERWISE_*` variable."""

import os
from pathlib import Path
from typing import Any, Literal, Self
from urllib.parse import urlsplit

import platformdirs
from pydantic import Field, PositiveFloat, PositiveInt, ValidationError, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from centerwise.errors import InputError
from centerwise.options import stated
from centerwise_app.store.files import lasting_secret

MEGABYTE = 2**20
SHORTEST_SECRET = 16


class Settings(BaseSettings):
    """docs/deployment.md describes each one."""

    model_config = SettingsConfigDict(env_prefix="CENTERWISE_", env_ignore_empty=True, frozen=True)

    host: str = "127.0.0.1"
    port: int = Field(8050, ge=1, le=65535)
    public_url: str = Field("", pattern=r"^(https?://[^/?#\s]+[\w/.~-]*)?$")
    allowed_hosts: str = ""

    data_dir: Path = Field(default_factory=lambda: platformdirs.user_data_path("centerwise"))
    cache_dir: Path | None = None
    retention_days: PositiveFloat | None = None
    max_upload_mb: PositiveInt = 200
    max_studies: PositiveInt = 500
    table_cache_mb: PositiveInt = 512

    access: Literal["token", "oidc", "proxy", "demo"] = "token"
    token: str = Field("", repr=False)
    session_hours: PositiveFloat = 12
    oidc_issuer: str = ""
    oidc_client_id: str = ""
    oidc_client_secret: str = Field("", repr=False)
    oidc_user_claim: str = "email"
    proxy_user_header: str = "X-Forwarded-User"
    proxy_secret: str = Field("", repr=False)

    queue_url: str = Field("", pattern=r"^((rediss?|unix)://.+)?$", repr=False)
    web_processes: PositiveInt | None = None
    short_workers: int = Field(2, ge=0)
    long_workers: int = Field(2, ge=0)
    max_jobs: PositiveInt = 100
    max_jobs_per_user: PositiveInt = 8
    max_long_jobs_per_user: PositiveInt = 2
    short_job_seconds: PositiveFloat = 300
    long_job_seconds: PositiveFloat = 4 * 3600
    job_memory_mb: PositiveInt = 4096

    log_error_text: bool = False

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.access == "oidc" and not (
            self.oidc_issuer and self.oidc_client_id and self.oidc_client_secret
        ):
            raise ValueError(
                "OpenID Connect needs CENTERWISE_OIDC_ISSUER, CENTERWISE_OIDC_CLIENT_ID and "
                "CENTERWISE_OIDC_CLIENT_SECRET"
            )
        if self.access == "proxy" and len(self.proxy_secret) < SHORTEST_SECRET:
            raise ValueError(f"CENTERWISE_PROXY_SECRET needs at least {SHORTEST_SECRET} characters")
        if 0 < len(self.token) < SHORTEST_SECRET:
            raise ValueError(f"CENTERWISE_TOKEN needs at least {SHORTEST_SECRET} characters")
        return self

    @classmethod
    def load(cls, **options: Any) -> Self:
        """The environment, overridden by the options that are not None."""
        try:
            return cls(**stated(options))
        except ValidationError as error:
            first = error.errors()[0]
            where = "".join(f"CENTERWISE_{name}: ".upper() for name in first["loc"])
            raise InputError(f"{where}{first['msg'].removeprefix('Value error, ')}.") from None

    def access_token(self) -> str:
        """The administrator's token, or one that is made at the first start."""
        return self.token or lasting_secret(self.home / "token")

    @property
    def demo(self) -> bool:
        """Whether the server is open to all, with examples only."""
        return self.access == "demo"

    @property
    def days_kept(self) -> float | None:
        """How long an unused study lasts, if not for ever."""
        return self.retention_days or (1 if self.demo else None)

    @property
    def shared(self) -> bool:
        """Whether users have names, by which they can share studies."""
        return self.access in ("oidc", "proxy")

    @property
    def prefix(self) -> str:
        """The path under which the dashboard lives, with no final slash."""
        return urlsplit(self.public_url).path.rstrip("/")

    @property
    def home(self) -> Path:
        """Where studies live. A demonstration keeps apart from real ones."""
        return self.data_dir / "demo" if self.demo else self.data_dir

    @property
    def local(self) -> Path:
        """Where SQLite files live: never in a data directory that several machines share."""
        if self.cache_dir:
            return self.cache_dir
        return (
            platformdirs.user_cache_path("centerwise") / "server" if self.queue_url else self.home / "cache"
        )

    @property
    def processes(self) -> int:
        """How many processes serve pages."""
        return self.web_processes or (1 if self.access == "token" else min(os.cpu_count() or 1, 4))
