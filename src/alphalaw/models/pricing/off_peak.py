"""The hours in which a provider such as DeepSeek charges less, as litellm's table gives them.

`PriceList` asks here whether a call that is made now gets the lower prices.
"""

from datetime import UTC, datetime, time
from zoneinfo import ZoneInfo

from alphalaw.protocol.replies import Json


def now() -> datetime:
    """Return the current time in UTC. Tests replace this to try every hour of the week."""
    return datetime.now(UTC)


def is_off_peak(schedule: Json, moment: datetime) -> bool:
    """Return whether the lower prices apply at this moment.

    Args:
        schedule: A model's `off_peak_pricing`. Its `hours_utc` hold every day, and its `windows` on some weekdays.
        moment: A time in UTC.
    """
    zone = schedule.get("weekday_timezone")
    local_moment = moment.astimezone(ZoneInfo(zone)) if zone else moment
    # The schedule has the same shape as one of its windows, without the weekdays.
    for window in [schedule, *schedule.get("windows", ())]:
        if "weekdays" in window and local_moment.isoweekday() not in window["weekdays"]:
            continue
        hours = window.get("hours_utc", [])
        spans = [hours] if isinstance(hours, str) else hours
        if any(_is_within(span, moment.time()) for span in spans):
            return True
    return False


def _is_within(span: str, time_of_day: time) -> bool:
    """Return whether the time lies in a span such as "16:30-00:30". A span that ends where it starts is all day."""
    start, end = map(time.fromisoformat, span.split("-"))
    if start < end:
        return start <= time_of_day < end
    return time_of_day >= start or time_of_day < end
