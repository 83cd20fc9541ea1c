import pytest

from leafwise import Recogniser, evaluate
from tests.support.client import names
from tests.support.drawn_sets import drawn_photo, drawn_set

# Two of the species share a shape, so that the order is not a foregone conclusion.
SPECIES = {"Fagus sylvatica": "oval", "Alnus incana": "oval", "Carpinus betulus": "toothed"}


def test_evaluate_the_python_api_and_the_service_rank_alike(weights, local, tmp_path):
    train, test = tmp_path / "train", tmp_path / "test"
    for place, (name, shape) in enumerate(SPECIES.items()):
        drawn_set(train, (2 * place, 2 * place + 1), {name: shape})
    drawn_set(test, [9], {"Carpinus betulus": "oval"})
    files = {str(path.relative_to(train)): path.read_bytes() for path in train.glob("*/*")}
    local.admin.import_set(files)
    served = local.admin.identify(drawn_photo("oval", 9))
    scores = [result["score"] for result in served["results"]]

    matches = Recogniser.fit(train).identify(drawn_photo("oval", 9)).results
    assert [match.species for match in matches] == names(served)
    assert [match.score for match in matches] == pytest.approx(scores, abs=0.01)

    report = evaluate(train, test)
    [mistake] = report["mistakes"]
    assert report["weights_used"]
    assert mistake["given"] == names(served)[0]
    assert mistake["place"] == names(served).index("Carpinus betulus") + 1
    assert report["verdicts"][served["verdict"]]["share"] == 1
    assert report["calibration_error"] == pytest.approx(scores[0], abs=0.01)
