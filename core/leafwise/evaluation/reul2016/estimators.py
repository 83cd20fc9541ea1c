"""The three systems of Reul et al. (2016), as scikit-learn estimators."""

from collections.abc import Sequence

import numpy as np
from joblib import parallel_config
from numpy.typing import ArrayLike
from sklearn.compose import ColumnTransformer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

from leafwise.computing.splits import folds
from leafwise.errors import InputError
from leafwise.evaluation.paper_features import columns_of
from leafwise.evaluation.reul2016.neighbours import NearestLeaf
from leafwise.features import CLASSES, OUTLINE_CLASSES

SVM_MODEL = "reul2016-svm"
PAPER_MODELS = {"reul2016": OUTLINE_CLASSES, "reul2016-full": CLASSES, SVM_MODEL: CLASSES}
SVM_GAMMA, SVM_COST = 0.335, 20.0  # §6.3

# Growing by powers, as §6.3's source advises, and passing through the paper's own values.
GAMMAS = tuple(SVM_GAMMA * 4.0**power for power in range(-4, 2))
COSTS = tuple(SVM_COST * 8.0**power for power in range(-1, 3))
SEARCH_FOLDS = 3


def paper_model(name: str = "reul2016", classes: Sequence[str] | None = None) -> Pipeline:
    """An unfitted estimator over rows of all 363 features, which picks the classes it uses."""
    if name not in PAPER_MODELS:
        raise InputError(
            f"The paper has no model {name!r}. Choose from {', '.join(PAPER_MODELS)}.",
            "unknown_model",
        )
    columns = columns_of(PAPER_MODELS[name] if classes is None else classes)
    steps = [("select", ColumnTransformer([("classes", "passthrough", columns)]))]
    if name == SVM_MODEL:
        svm = SVC(kernel="rbf", gamma=SVM_GAMMA, C=SVM_COST, break_ties=True)
        return Pipeline([*steps, ("scale", MinMaxScaler()), ("classify", svm)])
    return Pipeline([*steps, ("classify", NearestLeaf())])


def search_svm(
    values: ArrayLike,
    species: ArrayLike,
    groups: ArrayLike | None = None,
    *,
    classes: Sequence[str] | None = None,
) -> GridSearchCV:
    """Choose γ and C by cross-validation on these rows alone, and fit the best on all of them."""
    codes = np.unique(species, return_inverse=True)[1]
    together = np.arange(len(codes)) if groups is None else np.asarray(groups)
    splits = list(folds(codes, together, SEARCH_FOLDS, seed=1))
    if any(len(set(codes[train])) < 2 for train, _ in splits):
        raise InputError(
            "A grid search needs two species with at least two separate leaves each in training.",
            "too_few_photos",
        )
    grid = {"classify__gamma": GAMMAS, "classify__C": COSTS}
    # LibSVM releases the interpreter's lock, so threads use every core without copying the rows.
    with parallel_config(backend="threading"):
        search = GridSearchCV(paper_model(SVM_MODEL, classes), grid, cv=splits, n_jobs=-1)
        return search.fit(values, species)
