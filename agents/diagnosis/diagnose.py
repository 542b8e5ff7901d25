"""`diagnose`: what is wrong with someone's own learner."""

from collections.abc import Callable
from itertools import combinations, product
from typing import Any

import numpy as np

from agents.core.settings import describe
from agents.diagnosis import report
from agents.diagnosis.comparison import Comparison, LearnerError, Tables
from agents.diagnosis.mistakes import Mistake, possible_mistakes
from agents.diagnosis.report import Report
from agents.diagnosis.sketch import Sketch


def diagnose(make_agent: Callable[..., Any], like: type, **hyperparameters: Any) -> Report:
    """Feed a learner and one of ours the same short episodes, and compare their tables.

    A mistake is named only if a learner with just that mistake (or that pair) would have held the
    same table after every episode.

    Args:
        make_agent: Called as `make_agent(env, **hyperparameters)`. The learner needs `update`,
            and `values` or `q` as an array, a list or a dict.
        like: Our agent that it should match: an on-line tabular prediction or control agent,
            `LambdaReturn`, `EpsilonGreedy`, `Softmax` or `UCB`.
        **hyperparameters: Given to both. Where one is left out, ours takes its default.

    Example:
        >>> from agents import NStepTD, TDLambda
        >>> def td_zero(env, alpha):
        ...     return TDLambda(env, lambda_=0, alpha=alpha)
        >>> diagnose(td_zero, NStepTD, alpha=0.5).ok
        True
    """
    if not callable(make_agent):
        raise ValueError(f"make_agent must be a class or a function, got {describe(make_agent)}")
    test, name = Comparison(like, hyperparameters), describe(make_agent)
    kind = {"is_bandit": test.is_bandit, "has_n": hasattr(test.ours, "n")}
    with np.errstate(all="ignore"):  # Some mistakes divide by zero.
        visible, hidden = [], ["more than one context"] * test.is_bandit
        for mistake in possible_mistakes(test.recipe, **kind):
            forms = [form for form in mistake.forms if not test.explains(form, test.expected)]
            visible.append(mistake._replace(forms=forms))
            hidden += [] if forms else [mistake.topic]
        unchecked = (*dict.fromkeys(hidden), "act, which is never called")
        try:
            tables = test.feed(make_agent)
        except LearnerError as error:
            return Report(False, (), unchecked, f"FAILED: {name} did not run.\n\n{error}")
        evidence = _evidence(test, tables)
        found, verdict = _verdict(test, tables, visible) if evidence else ([], [])
    if evidence:
        lines = [f"FAILED: {name} differs from {test.ours!r}.", "", *verdict, "", *evidence, ""]
    else:
        count = sum(map(len, test.scripts))
        lines = [f"OK: {name} matches {test.ours!r} after each of {count} scripted episodes."]
    lines += ["Not checked:", *(f"  - {topic}" for topic in unchecked)]
    return Report(not evidence, tuple(m.name for m in found), unchecked, "\n".join(lines))


def _evidence(test: Comparison, tables: Tables) -> list[str]:
    """Return the lines that show the shortest failure, or none if there is none."""
    failures = [
        (sum(map(len, script[: i + 1])), number, i, wrong)
        for number, script in enumerate(test.scripts)
        for i, table in enumerate(tables[number])
        if (
            wrong := test.wrong_entries(table, [test.initial, *test.expected[number][: i + 1]])
        ).any()
    ]
    if not failures:
        return []
    _, number, i, wrong = min(failures, key=lambda failure: failure[:3])
    script, place = test.scripts[number][: i + 1], tuple(np.argwhere(wrong)[0].tolist())
    sketch = Sketch(test.recipe, test.initial)
    for episode in script:
        sketch.learn(episode)
    entry = place[0] if len(place) == 1 else place
    working = [report.arithmetic(text, xs) for key, text, xs in sketch.working if key == entry]
    expected, actual = test.expected[number][i][place], tables[number][i][place]
    return [
        "The shortest case that goes wrong, for a new learner:",
        *report.episodes(script),
        f"  {test.table_name}{list(place)} should be {expected:.6g}, but is {actual:.6g}.",
        "  The expected value comes from:" if working else "  That episode should not change it.",
        *report.shortened(working),
    ]


def _verdict(
    test: Comparison, tables: Tables, mistakes: list[Mistake]
) -> tuple[list[Mistake], list[str]]:
    """Return the mistakes that explain every table, and the lines that say so."""
    unknown = ["No known mistake explains the difference."]
    first = tables[0][0]
    if all(np.array_equal(table, first) for seen in tables for table in seen):
        # Several mistakes could stop all learning, so that alone is evidence of none of them.
        mistakes = mistakes[:1] if test.has_integers else []
        unknown.append("Its table never changes.")
    for size in 1, 2:
        fits = [group for group in combinations(mistakes, size) if _fits(test, group, tables)]
        if len(fits) == 1:
            found = list(fits[0])
            return found, [line for m in found for line in (f"Mistake: {m.name}.", f"  {m.fix}")]
        if fits and size == 1:
            options = [f"  - {mistake.name}. {mistake.fix}" for (mistake,) in fits]
            return [], ["At these settings, each of these would give the same tables:", *options]
    if test.explains({"newest_first": True}, tables):
        unknown.append("It makes an episode's pending updates newest first; ours go oldest first.")
    return [], unknown


def _fits(test: Comparison, group: tuple[Mistake, ...], tables: Tables) -> bool:
    for forms in product(*(mistake.forms for mistake in group)):
        changes = {key: value for form in forms for key, value in form.items()}
        if len(changes) == sum(map(len, forms)) and test.explains(changes, tables):
            return True
    return False
