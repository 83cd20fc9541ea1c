"""The classifiers of Reul, Toepfer and Puppe (2016), as scikit-learn estimators."""
