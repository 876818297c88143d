"""A few of the random bundles that test/compare-forecasts applies."""

from comparison.run import Comparison
from comparison.score import Score


def test_random_bundles_end_as_forecast(stock_lab):
    trials = Comparison(stock_lab).run(range(1, 9))
    score = Score(trials)
    assert score.passes(), "\n".join(map(str, [score, *(trial for trial in trials if trial.is_wrong())]))
    assert 0 < score.stuck < score.bundles
