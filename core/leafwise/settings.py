"""Settings, read from `LEAFWISE_*` environment variables. See docs/reference/settings.md."""

import os
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, NonNegativeInt, PositiveFloat, PositiveInt
from pydantic_settings import BaseSettings, SettingsConfigDict

from leafwise.photos.limits import DEFAULT_LIMITS, Limits

MEGA = 1_000_000

Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]


def model_name(given: str) -> str:
    """A folder is named in full, so that every process finds it."""
    folder = Path(given).expanduser()
    return str(folder.resolve()) if folder.is_dir() else given


ModelName = Annotated[str, AfterValidator(model_name)]


def _user_folder(variable: str, fallback: str) -> Path:
    return Path(os.environ.get(variable) or fallback) / "leafwise"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="LEAFWISE_", env_ignore_empty=True, frozen=True)

    home: Folder = Field(default_factory=lambda: _user_folder("XDG_DATA_HOME", "~/.local/share"))
    cache: Folder = Field(default_factory=lambda: _user_folder("XDG_CACHE_HOME", "~/.cache"))
    database_url: str | None = None
    broker_url: str | None = None
    storage_url: str | None = None
    # Where deletions and revocations are noted, for a restore to apply. As `storage_url`.
    tombstones_url: str | None = None
    model: ModelName = "standard"  # of a new install, of evaluation and of the Python API
    # A folder that holds the model's weights; with it set, nothing is downloaded.
    weights: Folder | None = None
    starter: bool = True

    max_photo_mb: PositiveFloat = DEFAULT_LIMITS.photo_bytes / MEGA
    max_request_mb: PositiveFloat = 100
    max_archive_mb: PositiveFloat = DEFAULT_LIMITS.archive_bytes / MEGA
    max_jpeg_megapixels: PositiveFloat = DEFAULT_LIMITS.jpeg_pixels / MEGA
    max_other_megapixels: PositiveFloat = DEFAULT_LIMITS.other_pixels / MEGA

    max_queued: PositiveInt = 2000
    key_rate_limit: str = "30000/minute"
    client_rate_limit: str = "300/minute"
    trusted_proxies: NonNegativeInt = 0
    cors_origins: str = ""

    lease_seconds: PositiveFloat = 20
    refit_delay_seconds: PositiveFloat = 30
    photo_retention_days: PositiveFloat = 30
    kept_indexes: PositiveInt = 5

    inaturalist_url: str = "https://api.inaturalist.org/v1"
    # Hosts on loopback or a private network that photos may be fetched from, with commas between.
    fetch_private_hosts: str = ""
    # Where people reach the service, for links in what is exported from the command line.
    public_url: str | None = None
    map_tiles_url: str | None = None
    map_tiles_credit: str = ""
    # Where onnxruntime-web comes from once packs are on: a registry, or its tarball as a file.
    npm_registry: str = "https://registry.npmjs.org"
    onnxruntime_web: Folder | None = None

    log_format: Literal["auto", "json", "text"] = "auto"

    @property
    def limits(self) -> Limits:
        return Limits(
            photo_bytes=round(self.max_photo_mb * MEGA),
            jpeg_pixels=round(self.max_jpeg_megapixels * MEGA),
            other_pixels=round(self.max_other_megapixels * MEGA),
            archive_bytes=round(self.max_archive_mb * MEGA),
        )
