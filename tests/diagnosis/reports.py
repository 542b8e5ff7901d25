"""Reading a printed report."""


def words(report):
    """Return a report in one line, having checked that all but a traceback fits a notebook."""
    prose = str(report).partition("Traceback (most recent call last):")[0]
    assert max(map(len, prose.splitlines())) <= 74, report
    return " ".join(str(report).split())
