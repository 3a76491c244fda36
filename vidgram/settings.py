"""The base of every group of settings. Together these classes are the schema of the config."""

from pydantic import BaseModel, ConfigDict


class Settings(BaseModel):
    """A frozen record that refuses unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
