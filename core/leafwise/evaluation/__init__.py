"""Measuring how well a model identifies leaves, within a leaf set and across sets."""

from leafwise.evaluation.bench import evaluate
from leafwise.evaluation.models import paper_model, search_svm
from leafwise.evaluation.neighbours import NearestLeaf
from leafwise.evaluation.table import FeatureTable, feature_table

__all__ = ["FeatureTable", "NearestLeaf", "evaluate", "feature_table", "paper_model", "search_svm"]
