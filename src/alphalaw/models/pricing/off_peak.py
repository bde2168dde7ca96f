"""The hours in which a provider such as DeepSeek charges less, as litellm's table gives them."""

from datetime import UTC, datetime, time
from zoneinfo import ZoneInfo

from alphalaw.protocol.replies import Json


def now() -> datetime:
    return datetime.now(UTC)


def is_off_peak(schedule: Json, moment: datetime) -> bool:
    """Return whether the lower prices apply at this moment.

    Args:
        schedule: A model's `off_peak_pricing`. Its `hours_utc` hold every day, and its `windows` on some weekdays.
        moment: A time in UTC.
    """
    zone = schedule.get("weekday_timezone")
    day = moment.astimezone(ZoneInfo(zone)) if zone else moment
    for window in [schedule, *schedule.get("windows", ())]:
        if "weekdays" in window and day.isoweekday() not in window["weekdays"]:
            continue
        hours = window.get("hours_utc", [])
        spans = [hours] if isinstance(hours, str) else hours
        if any(_is_within(span, moment.time()) for span in spans):
            return True
    return False


def _is_within(span: str, time_of_day: time) -> bool:
    """A span such as "16:30-00:30" may pass midnight. One that ends where it starts is the whole day."""
    start, end = map(time.fromisoformat, span.split("-"))
    if start < end:
        return start <= time_of_day < end
    return time_of_day >= start or time_of_day < end
