"""The figures of Reul, Toepfer and Puppe (2016), in percent, to set beside our own."""

# Table 2: (Flavia, MEW) by feature class.
ALONE = {
    "contour": (77.45, 40.55),
    "curvature": (72.78, 35.76),
    "colour": (78.81, 62.34),
    "hu": (43.84, 31.08),
    "bp": (88.46, 51.11),
    "hocs": (95.86, 84.99),
    "all": (99.69, 95.66),
}

# Table 3: the class kept at each step, on Flavia and on MEW. Flavia's last two tie.
GREEDY = (
    (("hocs", 95.86), ("hocs", 84.99)),
    (("colour", 98.74), ("colour", 94.19)),
    (("bp", 99.63), ("hu", 95.21)),
    (("curvature", 99.69), ("bp", 95.63)),
    (("contour", 99.69), ("curvature", 95.68)),
    (("hu", 99.69), ("contour", 95.66)),
)

# Table 4 and §6.4: by data set, protocol and model.
WITHIN = {
    ("swedish", "split:25:50", "reul2016-full"): "97.81 ± 0.15",
    ("swedish", "loo", "reul2016-full"): "98.74",
    ("swedish", "split:25:50", "reul2016-svm"): "98.35 ± 0.12",
    ("flavia-grey", "split:40:10", "reul2016-full"): "99.37 ± 0.08",
    ("flavia-grey", "loo", "reul2016-full"): "99.69",
    ("flavia-grey", "cv:10", "reul2016-full"): "99.61 ± 0.02",
    ("flavia-grey", "split:40:10", "reul2016-svm"): "99.29 ± 0.09",
}

# Tables 5 to 7: (MEW → Paper, Paper → Tree) by the classes left out.
LEFT_OUT: dict[tuple[str, ...], tuple[float, float]] = {
    (): (10.93, 87.30),
    ("colour",): (14.92, 85.90),
    ("bp",): (46.70, 91.72),
    ("colour", "bp"): (60.36, 95.34),
    ("colour", "bp", "contour"): (60.25, 95.45),
    ("colour", "bp", "curvature"): (59.68, 95.10),
    ("colour", "bp", "hu"): (64.46, 95.34),
    ("colour", "bp", "hocs"): (15.26, 74.24),
}

# Tables 8, 9 and 11: by the number of species shown.
MEW_TO_PAPER = {1: 65.38, 2: 81.09, 3: 86.22, 5: 91.69, 7: 94.42, 10: 96.13}
COMBINED_TO_PAPER = {1: 63.10, 2: 76.31, 5: 87.02, 10: 92.81}
COMBINED_TO_EVALUATION = {1: 68.5, 2: 86.5, 5: 94.0, 10: 97.0}
WITH_REGIONAL_TO_EVALUATION = {1: 88.0, 2: 95.0, 5: 99.0, 10: 100.0}
