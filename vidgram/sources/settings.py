"""Settings of sources, of downloads, and of features that were computed elsewhere."""

from pathlib import PurePosixPath
from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    StringConstraints,
    field_validator,
    model_validator,
)

from vidgram.base.settings import Settings

Address = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^https?://\S+$")]
Checksum = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, pattern="^[0-9a-fA-F]{64}$")]
Sha1 = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, pattern="^[0-9a-fA-F]{40}$")]
Expert = Literal["resnext", "senet", "i3d", "r2p1d", "s3dg", "scene", "audio", "ocr", "face", "speech"]
OFFICIAL_SERVER = "http://howto100m.inria.fr/dataset/{id}.{ext}"


class SourceSettings(Settings):
    """The columns of the registry. As an override, only the keys that are given count, and null clears one."""

    path: str | None = None
    """Where the file lies under the config's `data` folder."""
    address: Address | None = None
    """Where it is published. Without one, the user must place the file."""
    member: str | None = None
    """The address is an archive, and this pattern names the file to take from it, or the files to repack."""
    sha256: Checksum | None = None
    """Of the bytes at the address."""
    size: PositiveInt | None = None
    """Bytes, roughly, for planning the disk. Downloads are not checked against it."""
    archive_size: PositiveInt | None = None
    """With `member` or `folder`, the bytes of the archive that is downloaded, roughly."""
    credit: str | None = None
    """Who made the data."""
    licence: str | None = None
    """Its terms."""
    note: str | None = None
    """What is known of the address and the checksum. A failed download prints it."""
    instead: str | None = None
    """The address is reported dead, and this says where people get the data now."""
    sha1: Sha1 | None = None
    """Of the bytes at the address, where nobody has published their SHA-256."""
    git_blob: Sha1 | None = None
    """Git's name for the bytes at the address, which a commit lists for each of its files."""
    folder: bool = False
    """The address is an archive, and the path a folder for its files, or for those that match `member`."""
    videos: Address | None = None
    """A CSV file with a column `video_id`. The source is MSR-VTT's annotations, and only these videos are kept."""
    share: float | None = Field(None, gt=0, le=1)
    """The address is a zip with a file for each video, and the path a folder for those in a corpus of this share."""

    @field_validator("path")
    @classmethod
    def _stays_in_the_data_folder(cls, path: str | None) -> str | None:
        if path is not None and (not (parts := PurePosixPath(path).parts) or path.startswith("/") or ".." in parts):
            raise ValueError("must name a file within the data folder")
        return path


class DownloadSettings(Settings):
    attempts: PositiveInt = 5
    """Tries in a row that may fail. One that resumes the file and adds to it starts the count again."""
    wait: NonNegativeFloat = 2.0
    """Seconds before the second try. Each later wait is twice as long."""
    timeout: PositiveFloat = 60.0
    """Seconds of silence after which a connection counts as cut."""


class FetchSettings(Settings):
    origin: Literal["server", "yt-dlp"] = "server"
    """Fetch videos from the data set's server, or from their pages with yt-dlp."""
    address: Address = Field(OFFICIAL_SERVER, pattern=r"^https?://\S*\{id\}\S*$")
    """A video on the server. `{ext}`, if present, is tried as mp4 and then as webm."""
    page: Address = Field("https://www.youtube.com/watch?v={id}", pattern=r"^https?://\S*\{id\}\S*$")
    """A video's page, for yt-dlp."""
    height: PositiveInt = 360
    """yt-dlp takes the best version up to this many pixels on the shorter side, or else the smallest."""
    connections: PositiveInt = 4
    """Videos fetched at once by one job."""
    max_failures: NonNegativeInt = 10
    """A job stops once more videos than this have failed for the first time. Gone and restricted ones do not count."""
    videos_per_hour: PositiveFloat | None = 250
    """yt-dlp's pace, for all jobs of the machine together. YouTube allows about 300. If null, there is no pause."""
    options: tuple[str, ...] = ()
    """Further words for yt-dlp's command line, such as [--cookies, cookies.txt]."""
    download: DownloadSettings = DownloadSettings()
    """Retries and patience for each video."""


class SuppliedSettings(Settings):
    expert: Expert | None = None
    """Read this expert of a Video Pentathlon release, in place of one `.npy` a video."""
    pooled: bool = False
    """Take a visual expert's average over the video, in place of its segments."""
    width: PositiveInt | None = None
    """The width that the features must have. If null, the files decide."""
    seconds_per_row: PositiveFloat | None = None
    """If null, a video's rows divide all of it equally. Only an expert may leave this key out."""
    label: str = "supplied features"
    """The name that tables print."""

    @model_validator(mode="after")
    def _has_a_rate(self) -> Self:
        if self.expert is None and "seconds_per_row" not in self.model_fields_set:
            raise ValueError("give seconds_per_row, or null if each video's rows divide all of it equally")
        if self.expert is None and self.pooled:
            raise ValueError("pooled needs an expert")
        return self
