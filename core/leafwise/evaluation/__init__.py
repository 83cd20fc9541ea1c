"""Measuring how well a model identifies leaves, within a leaf set and across sets."""

from leafwise.evaluation.evaluator import evaluate
from leafwise.evaluation.paper_features import FeatureTable, feature_table
from leafwise.evaluation.reul2016.estimators import paper_model, search_svm
from leafwise.evaluation.reul2016.neighbours import NearestLeaf

__all__ = ["FeatureTable", "NearestLeaf", "evaluate", "feature_table", "paper_model", "search_svm"]
