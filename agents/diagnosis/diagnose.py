"""`diagnose`: what is wrong with someone's own learner."""

from collections.abc import Callable

from agents.core import checks
from agents.core.settings import describe
from agents.diagnosis.exam import Exam
from agents.diagnosis.report import Report, fill, listed
from agents.diagnosis.scope import Scope


def diagnose(
    make_agent: Callable[..., object],
    like: type,
    *,
    act: bool = True,
    seed: int | None = None,
    **hyperparameters: object,
) -> Report:
    """Take a learner through short episodes, and compare its tables and choices with exact ones.

    Every right form of the rule passes. A mistake is named only if a learner with just that mistake
    (or that pair) would have done the same throughout. The verdict is the same at every call.

    Args:
        make_agent: Called as `make_agent(env, **hyperparameters)`, with a `seed` too if it names
            one. The learner needs `update`, and `values` or `q` as an array, a list or a dict.
        like: Our agent that it should match: an on-line tabular prediction or control agent,
            `LambdaReturn`, `EpsilonGreedy`, `Softmax` or `UCB`.
        act: Whether to call the learner's `act`, if it has one.
        seed: Picks other episodes, and other random numbers for the learner.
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
    scope, name = Scope(like, hyperparameters), describe(make_agent)
    seed = None if seed is None else checks.whole("seed", seed, 0)
    exam = Exam(make_agent, scope, checks.flag("act", act), seed)
    ok, why = exam.run()
    if why:
        outcome = "did not run" if why.traceback else f"differs from {scope.ours!r}"
        own = ", ".join(exam.unlike)
        advice = [f"Its defaults are not ours. To compare like with like, pass {own}."]
        parts = [fill([f"FAILED: {name} {outcome}.", *advice * bool(own)]), "", why.text(), ""]
    else:
        choices = f", and in {exam.choices:,} choices" if exam.choices else ""
        episodes = f"after each of {exam.episodes} episodes"
        headline = f"OK: {name} matches {scope.ours!r} {episodes}{choices}."
        parts = [fill([headline, *listed("Its form:", exam.forms)])]
    unchecked = exam.unchecked()
    text = "\n".join([*parts, fill(listed("Not checked:", unchecked))]).rstrip()
    return Report(
        ok,
        tuple(mistake.name for mistake in why.mistakes) if why else (),
        tuple(unchecked),
        text.encode("ascii", "backslashreplace").decode(),
        tuple(exam.forms) if ok else (),
    )
