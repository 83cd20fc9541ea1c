from leafwise.errors import LeafwiseError
from leafwise.evaluation import evaluate, feature_table, paper_model, search_svm
from leafwise.features import feature_names
from leafwise.features.photo import photo_features
from leafwise.imaging import read_photo
from leafwise.recogniser import Identification, Recogniser
from leafwise.segmentation import segment

__all__ = [
    "Identification",
    "LeafwiseError",
    "Recogniser",
    "evaluate",
    "feature_names",
    "feature_table",
    "paper_model",
    "photo_features",
    "read_photo",
    "search_svm",
    "segment",
]
