"""Time zones as messages name them: "Z", "+08:00", "UTC+8", "PST", "Pacific Time", "(Asia/Tokyo)"."""

import re
from datetime import UTC, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

CHINA = timezone(timedelta(hours=8))

# CST and IST each name several zones: these are the American and the Indian one.
_ABBREVIATIONS = {
    -10: "hst", -9: "akst", -8: "pst akdt", -7: "pdt mst", -6: "mdt cst", -5: "cdt est", -4: "edt",
    -3: "brt", 0: "utc gmt z", 1: "bst cet", 2: "cest eet sast", 3: "eest msk", 5.5: "ist", 7: "ict wib",
    8: "sgt hkt awst", 9: "jst kst", 9.5: "acst", 10: "aest", 11: "aedt", 12: "nzst", 13: "nzdt",
}  # fmt: skip
_HOURS_EAST = {name: hours for hours, names in _ABBREVIATIONS.items() for name in names.split()}
_REGIONS = {
    "central european": "Europe/Berlin",
    "pacific|pt": "America/Los_Angeles",
    "mountain|mt": "America/Denver",
    "central|ct": "America/Chicago",
    "eastern|et": "America/New_York",
    "beijing|china|北京时间": "Asia/Shanghai",
    "japan|tokyo": "Asia/Tokyo",
    "india": "Asia/Kolkata",
    "london|uk": "Europe/London",
}

ZONE = (
    r"(?:(?:utc|gmt) ?)?[+-]\d\d:?\d\d(?!\d)|(?:utc|gmt) ?[+-]\d\d?(?::\d\d)?(?!\d)|(?<=:\d\d)[+-]\d\d(?!\d)"
    r"|(?:africa|america|asia|atlantic|australia|europe|indian|pacific|etc|us|canada)(?:/[\w+-]{1,30}){1,2}"
    rf"|(?:{'|'.join([*_HOURS_EAST, *_REGIONS])})\b(?: standard| daylight)?(?: time)?"
)


def zone_called(name: str, default: tzinfo = UTC) -> tzinfo:
    """The IANA zone of that name, or `default` if there is none."""
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        return default


def zone_written(words: str, default: tzinfo) -> tzinfo:
    """The zone that a match of `ZONE` stands for."""
    if "/" in words:
        return zone_called(words, zone_called(words.title(), default))
    if offset := re.search(r"([+-])(\d\d?):?(\d\d)?$", words):
        east = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(east if offset[1] == "+" else -east)
    for names, region in _REGIONS.items():
        if re.match(rf"(?:{names})\b", words, re.IGNORECASE):
            return zone_called(region, default)
    hours = _HOURS_EAST.get(words.split()[0].lower())
    return default if hours is None else timezone(timedelta(hours=hours))
