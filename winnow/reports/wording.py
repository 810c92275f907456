"""Figures as a person would say them."""


def figure(value: float) -> str:
    """A number, without digits that nobody quotes."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{round(value, 9) + 0.0:.3g}"


def counted(count: int, noun: str) -> str:
    """Such as "1 day" or "1,200 days"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def less_or_more(saved: float) -> str:
    """A share that was saved, as "12% less" or "3% more"."""
    return f"{abs(saved):.0%} {'more' if saved < 0 else 'less'}"
