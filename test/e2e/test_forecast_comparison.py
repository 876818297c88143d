"""A few of the random bundles that test/compare-forecasts applies."""

from comparison.run import Comparison
from comparison.score import Score
from harness.control_plane import ControlPlane
from harness.lab import Lab


def test_random_bundles_end_as_forecast(kubernetes, tmp_path):
    with ControlPlane(plugins=True) as plane, Lab(plane, tmp_path) as lab:
        trials = Comparison(lab).run(range(1, 9))
    score = Score(trials)
    assert score.passes(), "\n".join(map(str, [score, *(trial for trial in trials if trial.is_wrong())]))
    assert 0 < score.stuck < score.bundles
