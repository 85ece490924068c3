"""How a device is doing, as the retained state and `doctor` report it."""

import msgspec


class DeviceHealth(msgspec.Struct, frozen=True):
    ok: bool | None  # None until the device is first used
    code: str | None = None
    detail: str = ""
